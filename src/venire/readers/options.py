"""The names under which `api.annotate` imports the options and inputs of the readers."""

from typing import TypedDict

from venire.readers.file_options import RatingOptions
from venire.readers.inputs import Data
from venire.readers.inputs import parse_inputs as sources_from

__all__ = ["Columns", "Data", "layout_from", "sources_from"]

layout_from = RatingOptions.from_keywords


class Columns(TypedDict):
    """See `RatingOptions`."""
