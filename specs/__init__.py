"""The spec language, its loader, and the starter templates."""
