"""Image models that diffusers runs, on this machine or on a Ray cluster. See docs/diffusion.md."""
