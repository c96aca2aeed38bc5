"""Adapters for models, Ray and the Hub.

`images` and `chat` are the public contracts, `registry` makes the provider that a spec names, and
each built-in provider has a package.
"""
