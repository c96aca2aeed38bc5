"""Pairs drawn by an image model. See docs/generation.md."""
