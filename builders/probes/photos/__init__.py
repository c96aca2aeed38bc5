"""Probes on the user's photographs. See docs/photo-probes.md."""
