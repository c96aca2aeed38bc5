"""Ratings and published norms from the files that people already have."""

from venire.readers.file_options import RatingOptions as Layout
from venire.readers.ratings.load import read_tasks
from venire.readers.ratings.rating_file import RatingFile

__all__ = ["Layout", "RatingFile", "read_tasks"]
