"""The release folder: writing it, checking it and moving it."""
