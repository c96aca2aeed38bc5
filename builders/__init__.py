"""From a spec to images and texts."""
