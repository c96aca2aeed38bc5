"""Removes a rater who has withdrawn from all that a study stores."""
