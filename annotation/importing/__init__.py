"""Ratings and norms, matched to the spec and merged into the workspace."""
