"""DetDiff: the object encoder, trained through a latent diffusion model. Only its decoder imports diffusers."""
