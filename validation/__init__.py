"""Statistics, image measures and gates."""
