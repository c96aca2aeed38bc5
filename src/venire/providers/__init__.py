"""Adapters for models, Ray and the Hub.

`images` and `chat` are the public contracts, `specs.registry` lists the providers by name, and
each built-in provider has a package.
"""
