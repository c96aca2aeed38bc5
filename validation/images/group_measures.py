"""Measures a few images and their pairs, decoding each once. Workers import only this."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from venire._util.errors import InputError
from venire._util.images import decode
from venire.validation.images.match import decoded_match_scores
from venire.validation.images.measures import measure_image

Scores = dict[str, Any]


def measure_group(files: Mapping[str, bytes], wanted: Sequence[Sequence[str]]) -> list[Scores]:
    """The scores of each one or two of the files. They are empty if one is absent or unreadable."""
    images = {}
    for name, data in files.items():
        with suppress(InputError):
            images[name] = decode(data)

    def scores(names: Sequence[str]) -> Scores:
        if not images.keys() >= set(names):
            return {}
        first, *other = (images[name] for name in sorted(names, key=files.__getitem__))
        return decoded_match_scores(first, *other) if other else vars(measure_image(first))

    return list(map(scores, wanted))
