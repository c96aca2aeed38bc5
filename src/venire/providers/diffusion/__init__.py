"""Images from a diffusers pipeline on this machine. See docs/diffusion.md."""

from venire.providers.diffusion.images import DiffusionImages

__all__ = ["DiffusionImages"]
