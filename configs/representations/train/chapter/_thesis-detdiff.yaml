# @package _global_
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
