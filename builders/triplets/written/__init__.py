"""Triplets that a vision model writes. See docs/written-triplets.md."""
