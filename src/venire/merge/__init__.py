"""Combines the work of two copies of a study, or of a study and its base release."""
