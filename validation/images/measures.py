"""What is measured on every single image."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from typing import TypeVar, cast

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from venire._util.errors import CheckError, InputError
from venire._util.images import decode
from venire._util.parallel import parallel_map_batches

Name = TypeVar("Name")

# Averaging down to about this many pixels a side removes noise and keeps a small word.
_SIDE = 256
_BLANK_RANGE = 12
# Rows and columns sampled. A prime, so that they follow neither JPEG's blocks nor a pattern.
_LINES = 61
_HASHED_SIDE = 32
# NumPy takes a few images in each call: on smaller arrays, threads queue for the interpreter lock.
_AT_ONCE = 8


@dataclass(frozen=True)
class ImageMeasures:
    """One image's size and hash, and its look on scales where 1 is the range of a channel."""

    width: int
    height: int
    phash: str
    brightness: float
    contrast: float
    sharpness: float
    saturation: float
    blank: bool


@dataclass(frozen=True)
class _Sample:
    """The little that the measures need of an image's pixels."""

    size: tuple[int, int]
    hashed: bytes
    histogram: list[int]
    rows: bytes
    columns: bytes
    colours: bytes
    blank: bool


def measure_images(
    read: Callable[[Name], bytes], names: Sequence[Name]
) -> Generator[ImageMeasures | None, None, None]:
    """Measure image files on every core, in order. A missing or unreadable one gives None."""

    def measure(batch: Sequence[Name]) -> list[ImageMeasures | None]:
        samples = {}
        for place, name in enumerate(batch):
            with suppress(CheckError, InputError):
                samples[place] = _sample(decode(read(name)))
        sizes = groupby(samples.values(), lambda sample: sample.size)
        found = (measures for _, alike in sizes for measures in _measure(list(alike)))
        return [next(found) if place in samples else None for place in range(len(batch))]

    return parallel_map_batches(measure, names, "Measuring images", _AT_ONCE)


def _sample(picture: Image.Image) -> _Sample:
    grey = picture.convert("L")
    factor = max(2, round(max(picture.size) / _SIDE))
    averaged = grey.reduce(factor)
    return _Sample(
        size=picture.size,
        hashed=grey.resize((_HASHED_SIDE, _HASHED_SIDE), Image.Resampling.LANCZOS).tobytes(),
        histogram=averaged.histogram(),
        rows=_pixels(grey, grey.width, _LINES),
        columns=_pixels(grey, _LINES, grey.height),
        colours=_pixels(picture, _LINES, _LINES),
        blank=_is_flat(averaged) and all(map(_is_flat, picture.reduce(factor).split())),
    )


def _pixels(picture: Image.Image, width: int, height: int) -> bytes:
    return picture.resize((width, height), Image.Resampling.NEAREST).tobytes()


def _is_flat(channel: Image.Image) -> bool:
    lowest, highest = cast(tuple[int, int], channel.getextrema())
    return highest - lowest < _BLANK_RANGE


def _measure(samples: Sequence[_Sample]) -> Iterator[ImageMeasures]:
    """Of images of one size."""
    counts, levels = np.array([sample.histogram for sample in samples]), np.arange(256)
    means = counts @ levels / counts.sum(axis=1)
    variances = np.average((levels - means[:, None]) ** 2, axis=1, weights=counts)
    looks = np.column_stack([means, np.sqrt(variances), _sharpness(samples), _chroma(samples)])
    for sample, phash, look in zip(samples, _hashes(samples), looks.tolist(), strict=True):
        brightness, contrast, sharpness, saturation = (round(value / 255, 5) for value in look)
        yield ImageMeasures(
            *sample.size, phash, brightness, contrast, sharpness, saturation, sample.blank
        )


def _hashes(samples: Sequence[_Sample]) -> list[str]:
    """Which of the 8 by 8 lowest frequencies lie above their median, as in `imagehash.phash`."""
    from scipy.fft import dct  # slow to load, and of no use where all is measured already

    pixels = _stacked([sample.hashed for sample in samples], _HASHED_SIDE, _HASHED_SIDE)
    lowest = dct(dct(pixels, axis=1)[:, :8], axis=2)[:, :, :8].reshape(-1, 64)
    above = lowest > np.median(lowest, axis=1, keepdims=True)
    return [bits.tobytes().hex() for bits in np.packbits(above, axis=1)]


def _sharpness(samples: Sequence[_Sample]) -> NDArray[np.float64]:
    """Root mean square of the second difference along rows and columns, at full resolution."""
    rows = _stacked([sample.rows for sample in samples], _LINES, -1).swapaxes(1, 2)
    columns = _stacked([sample.columns for sample in samples], -1, _LINES)
    squares, count = np.zeros(len(samples), np.int64), 0
    for lines in (rows.astype(np.int16), columns.astype(np.int16)):
        bends = lines[:, 2:] + lines[:, :-2] - 2 * lines[:, 1:-1]
        squares += np.square(bends, dtype=np.int32).sum(axis=(1, 2), dtype=np.int64)
        count += bends[0].size
    return np.sqrt(squares / max(count, 1))


def _chroma(samples: Sequence[_Sample]) -> NDArray[np.float64]:
    """Highest minus lowest channel. HSV's ratio would make noise in the shadows look vivid."""
    channels = _stacked([sample.colours for sample in samples], -1, 3).transpose(2, 0, 1).copy()
    return np.asarray(np.ptp(channels, axis=0).mean(axis=1))


def _stacked(pixels: Sequence[bytes], *shape: int) -> NDArray[np.uint8]:
    return np.frombuffer(b"".join(pixels), np.uint8).reshape(len(pixels), *shape)
