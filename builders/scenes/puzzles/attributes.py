"""The true and the injected values of a puzzle's attribute.

With random data, a pair of them is as likely as the same pair swapped, at every size. So no rule
on the text can tell which of two traces is the clean one.
"""

from collections.abc import Sequence
from random import Random

from venire.builders.scenes.puzzles.puzzle import Attribute, PuzzleRequest
from venire.specs.puzzles import SIZES, Size

# Steps along a scale, by the number of its values. Twice each step divides that number.
STEPS = {8: (1, 2, 4), 12: (1, 3, 6)}

COLOURS = {
    "red": "#d9261c",
    "orange": "#f58220",
    "yellow": "#f2d918",
    "green": "#35a045",
    "turquoise": "#2fd0d8",
    "blue": "#2a6fe0",
    "purple": "#8a35b8",
    "pink": "#f783c4",
}
# In this order, a larger size is a larger CIELAB distance from every colour.
_COLOUR_SCALE = ("red", "orange", "pink", "purple", "turquoise", "blue", "yellow", "green")

_NUMBERS = [str(number) for number in range(100, 1000)]

# The two of a pair differ in letters of one width, so that the rest of the name does not move.
_STEMS = (("Hal", "Hol"), ("Bar", "Ber"), ("Mal", "Mel"), ("Das", "Des"), ("Car", "Cor"))
_ENDINGS = ("ton", "ley", "ham", "den")
_TOWNS = [stem + ending for pair in _STEMS for stem in pair for ending in _ENDINGS]
OTHER_TOWNS = (
    *("Ashford", "Norwell", "Redhill", "Oakby", "Fenwick", "Stowe", "Linford", "Elmsby"),
    *("Thorpe", "Kirkby", "Penrose", "Selwood", "Upwell", "Denby", "Langley", "Ripton"),
)


def on_scale(request: PuzzleRequest, values: Sequence[str]) -> Attribute:
    """One of `values`. Each size pairs them off, so the injected one is uniform too."""
    at = request.balanced_choice("value", len(values))
    partners = (at - step if at // step % 2 else at + step for step in STEPS[len(values)])
    injected = {size: values[partner] for size, partner in zip(SIZES, partners, strict=True)}
    return Attribute(values[at], injected, len(values), dict.fromkeys(SIZES, values), values)


def colour(request: PuzzleRequest) -> Attribute:
    return on_scale(request, _COLOUR_SCALE)


def other_colours(attribute: Attribute, rng: Random) -> list[str]:
    """The colours that the edited object never takes, shuffled."""
    free = [name for name in COLOURS if name not in (attribute.value, *attribute.injected.values())]
    return rng.sample(free, len(free))


def three_digits(rng: Random) -> Attribute:
    """The last digit changes, the last two, or all three."""
    places = [rng.sample(digits, 2) for digits in ("123456789", "0123456789", "0123456789")]
    value, other = ("".join(digits) for digits in zip(*places, strict=True))
    kept = dict(zip(SIZES, (2, 1, 0), strict=True))
    injected = {size: value[:n] + other[n:] for size, n in kept.items()}
    alike = {size: [x for x in _NUMBERS if x[:n] == value[:n]] for size, n in kept.items()}
    return Attribute(value, injected, len(_NUMBERS), alike)


def town(rng: Random) -> Attribute:
    """One letter changes, the second half, or the whole name."""
    near, far = rng.sample(_STEMS, 2)
    stem, similar = rng.sample(near, 2)
    ending, other = rng.sample(_ENDINGS, 2)
    names = (similar + ending, stem + other, rng.choice(far) + other)
    alike: dict[Size, list[str]] = {
        "small": [name for name in _TOWNS if name.endswith(ending)],
        "medium": [name for name in _TOWNS if name.startswith(stem)],
        "large": _TOWNS,
    }
    return Attribute(stem + ending, dict(zip(SIZES, names, strict=True)), len(_TOWNS), alike)
