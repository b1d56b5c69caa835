"""The latent diffusion model of equations 5.2 to 5.7: a UNet that attends to a scene's objects."""

import torch
from diffusers import DDPMScheduler, UNet2DConditionModel
from torch import Tensor, nn

from representations.diffusion.attention import Placement, RotaryCrossAttention
from representations.diffusion.autoencoders import build_autoencoder
from representations.diffusion.positions import binned, positional_encoding
from representations.models.architecture import DecoderNetwork, NoiseSchedule, UnetNetwork
from representations.objects.encoder import Scene
from representations.training.hardware import autocast, choose_precision


def build_unet(network: UnetNetwork, channels: int, token_size: int) -> UNet2DConditionModel:
    levels = len(network.widths)
    return UNet2DConditionModel(
        in_channels=channels,
        out_channels=channels,
        block_out_channels=network.widths,
        layers_per_block=network.layers,
        down_block_types=("CrossAttnDownBlock2D",) * levels,
        mid_block_type="UNetMidBlock2DCrossAttn" if network.middle else None,
        up_block_types=("CrossAttnUpBlock2D",) * levels,
        only_cross_attention=not network.self_attention,
        cross_attention_dim=token_size,
        attention_head_dim=network.heads,  # despite its name, diffusers reads it as the number of heads
        norm_num_groups=network.groups,
        time_embedding_dim=network.time_width,
        use_linear_projection=True,
    )


def build_scheduler(noise: NoiseSchedule) -> DDPMScheduler:
    return DDPMScheduler(
        noise.levels,
        *noise.betas,
        beta_schedule="scaled_linear",
        prediction_type=noise.prediction,
        clip_sample=False,
        timestep_spacing="trailing",  # so that sampling in a few steps still starts at the highest noise
    )


class LatentDiffusion(nn.Module):
    def __init__(self, network: DecoderNetwork, image_size: tuple[int, int], token_size: int) -> None:
        super().__init__()
        self.autoencoder, rebuilt = build_autoencoder(network.autoencoder)
        self.network = network.model_copy(update={"autoencoder": rebuilt})
        self.latent_shape = self.autoencoder.latent_shape(image_size)
        self.unet = build_unet(network.unet, self.autoencoder.channels, token_size)
        nn.init.zeros_(self.unet.conv_out.weight)  # or its first guess is speckle, which is slow to unlearn
        self.rotary = network.unet.rotary and network.positional
        if self.rotary:
            self.unet.set_attn_processor(RotaryCrossAttention())
        self.scheduler = build_scheduler(network.noise)
        # Attention needs something to look at in a frame with no objects, and between them.
        self.nothing = nn.Parameter(torch.zeros(token_size))

    def tokens(self, scene: Scene) -> Tensor:
        """(N, 1 + K, D) the background, then each slot's r + PE(x, y) of equation 5.1."""
        objects, bins = scene.objects, self.network.position_bins
        what = objects.what
        if self.network.positional:
            what = what + positional_encoding(objects.where[..., :2], what.shape[-1], bins)
        behind = self.nothing + (0 if scene.background is None else scene.background)
        return torch.cat([behind.expand(len(what), -1)[:, None], what], 1)

    def predict(self, noisy: Tensor, levels: Tensor, scene: Scene) -> Tensor:
        """What `noise.prediction` names, for latents (N, C, rows, columns) at noise `levels` (N,) or ()."""
        present = nn.functional.pad(scene.objects.present > 0, (1, 0), value=True)
        if self.rotary:
            bins = self.network.position_bins
            centres = (binned(scene.objects.where[..., :2], bins) + 0.5) / bins
            centres = nn.functional.pad(centres, (0, 0, 1, 0), value=0.5)
            placement = Placement.over(noisy, len(self.network.unet.widths), centres, present)
            guidance: dict[str, object] = {"cross_attention_kwargs": {"placement": placement}}
        else:
            guidance = {"encoder_attention_mask": present}
        return self.unet(noisy, levels, self.tokens(scene), **guidance).sample.float()

    def attempt(self, images: Tensor, scene: Scene) -> tuple[Tensor, Tensor]:
        """Noise the images' latents to a random level each (equation 5.5). Returns the prediction and its target."""
        with torch.no_grad():
            clean = self.autoencoder.encode(images)
        noise = torch.randn_like(clean)
        levels = torch.randint(self.network.noise.levels, (len(clean),), device=clean.device)
        targets = {"epsilon": noise, "sample": clean, "v_prediction": self.scheduler.get_velocity(clean, noise, levels)}
        noisy = self.scheduler.add_noise(clean, noise, levels)
        return self.predict(noisy, levels, scene), targets[self.network.noise.prediction]

    @torch.no_grad()
    def sample(self, scene: Scene, seed: int) -> Tensor:
        """Images (N, 3, H, W) in 0..1, by the reverse process of equations 5.3 and 5.4."""
        generator, device = torch.Generator().manual_seed(seed), self.nothing.device
        latents = torch.randn(len(scene.objects.what), *self.latent_shape, generator=generator).to(device)
        self.scheduler.set_timesteps(self.network.noise.sampling_steps)
        with autocast(device, choose_precision("auto", device)):
            for level in self.scheduler.timesteps:
                predicted = self.predict(latents, level.to(device), scene)
                latents = self.scheduler.step(predicted, level, latents, generator).prev_sample
        return self.autoencoder.decode(latents).clamp(0, 1)
