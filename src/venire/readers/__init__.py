"""Readers of users' files: tables, ratings and judgments."""
