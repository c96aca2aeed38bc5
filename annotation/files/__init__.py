"""Ratings and published norms from the files that people already have."""

from venire.annotation.files.layout import Layout, Shape, Source
from venire.annotation.files.norms import is_norms, read_norms
from venire.annotation.files.ratings import read_ratings, read_tasks
from venire.annotation.files.result import RatingFile

__all__ = [
    "Layout",
    "RatingFile",
    "Shape",
    "Source",
    "is_norms",
    "read_norms",
    "read_ratings",
    "read_tasks",
]
