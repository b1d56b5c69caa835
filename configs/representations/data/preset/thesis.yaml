# @package _global_
# The published sizes. What the papers omit (widths, exits, latent size and loss weights of SSDIR, and most step
# counts) is our choice.
when:
  dataset.name=robosub:
    dataset: {image_size: [416, 416], train: 4000, val: 400, test: 400, flight_share: 0}

  dataset.name=robosub backend.name=twin:
    dataset:
      clips: {train: 400, val: 40, test: 40}

  command=representations.train:
    # Of table 4.4, this is the MOVi column. Two others follow.
    image_size: [416, 416]
    layout: large
    background: false
    thumbnail: 0
    selection: {slots: 32}
    optimiser: {name: adam, weight_decay: 0, ramp: 0, decay: 0}
    augment: {detail: 1}

    tiny_yolo:
      steps: 70000
      batch_size: 30
      learning_rate: 0.0001
      network:
        widths: [16, 32, 64, 128, 256, 512, 1024, 512]
        halvings: 5
        pooling: true
        basic_exit: 5
        reach: 0.5

    ssd:
      steps: 50000
      batch_size: 32
      learning_rate: 0.0003
      network:
        image_size: [300, 300]
        blocks: [[64], [128], [256, 256], [512, 512], [512, 512]]  # VGG11
        pooling: true
        extras: [512, 256, 256, 256]
        box_sides: [0.07, 0.15, 0.33, 0.51, 0.69, 0.87]

    yolo: {steps: 50000, batch_size: 32, learning_rate: 0.0003}

    ssdir:
      steps: 50000
      learning_rate: 0.0003
      network: {what_size: 64, what_width: 256, what_layers: 2, patch_size: 64, decoder_width: 32, samples: 32}

    ssdir_yolo:
      steps: 50000
      batch_size: 64
      learning_rate: 0.0003
      network:
        mixer_width: 256
        what_size: 256
        what_width: 256
        what_layers: 5
        decoder_width: 256
        samples: 32
        negatives: 4

    rdir:
      steps: 20000
      batch_size: 4
      learning_rate: 0.0001
      sequence: {cells: 2, conv_layers: 2, kernel: 5}

  command=representations.train dataset.name=mot:
    ssdir_yolo:
      batch_size: 4
      network: {what_size: 128, decoder_width: 128}

  command=representations.train dataset.name=moving_digits:
    image_size: [128, 128]
    rnn: bigru
    ssdir_yolo:
      batch_size: 256
      network: {what_size: 64, what_layers: 3, decoder_width: 16}
    rdir: {batch_size: 32}

  model.stages=detdiff:
    # Table 5.1. An epoch is a hundredth of the steps. The batch size, the encoder's widths, the UNet's layers and the
    # sampling steps are our choices; the steps are 100 epochs of CLEVRTex's 40,000 training images.
    image_size: [256, 256]
    autoencoder: stabilityai/sd-vae-ft-mse
    selection: {threshold: 0.25, overlap: 0.45}
    optimiser: {name: adam, weight_decay: 0.01, ramp: 0.01, decay: 0.99, max_gradient: 1.0}
    validation: {times: 100}
    save_seconds: 600  # last.pt is several gigabytes

    detdiff:
      steps: 125000
      batch_size: 32
      learning_rate: 0.0001
      kl_delay: 0.01
      kl_ramp: 0.01
      network:
        mixer_width: 256
        what_size: 192
        what_width: 256
        what_layers: 2
        samples: 10
        sample_overlap: 1
        negative_share: 0.01
        jitter: 0
        object_weight: 10
        kl_weight: 0.1
        decoder:
          position_bins: 128
          unet:
            widths: [192, 384, 768, 768]
            layers: 2
            heads: 24
            groups: 32
            time_width: 768
            middle: true
            self_attention: true
            rotary: false
          noise: {betas: [0.00085, 0.012], prediction: epsilon, sampling_steps: 200}
