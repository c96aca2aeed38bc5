"""Measures of one image, of a pair, and of a whole set. See docs/image-measures.md."""

# Part of the cache key: raise it whenever any measure or score would come out differently.
MEASURES_VERSION: int = 1
