"""The rating site: one link for each member or crowd, and no accounts."""
