"""Plumbing that knows nothing of studies: errors, hashing, files, text and images."""
