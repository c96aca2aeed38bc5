"""Ratings and published norms from the files that people already have."""
