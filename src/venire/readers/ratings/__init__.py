"""Ratings and published norms from the files that people already have."""

from venire.readers.ratings.layout import Layout, RatingInput, Shape
from venire.readers.ratings.load import read_ratings, read_tasks
from venire.readers.ratings.norms import is_norms, read_norms
from venire.readers.ratings.rating_file import RatingFile

__all__ = [
    "Layout",
    "RatingFile",
    "RatingInput",
    "Shape",
    "is_norms",
    "read_norms",
    "read_ratings",
    "read_tasks",
]
