"""Judgments from a user's own harness."""
