"""Hypothesis strategies that spoil a sound input in a few places."""

import copy

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

ODD = [None, True, 0, -1, 1, 2.5, 10**30, 10**400, 1e308, float("nan"), float("inf"), [], {}]
ODD += ["", " ", "a", "1", "-1", "1e999", "²", "年", "\ud83d", "\0", "x" * 300, "a.csv", "..", "{"]
ODD += ["9999-99-99", "0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59.999999999Z", "http://["]


def examples(count):
    return settings(
        max_examples=count,
        deadline=None,
        derandomize=True,
        database=None,
        suppress_health_check=list(HealthCheck),
    )


def _places(data):
    keys = data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ()
    for key in keys:
        yield data, key
        yield from _places(data[key])


@st.composite
def mutated(draw, *sound):
    """Plain data in which values are dropped, wrapped, or replaced by odd or misplaced ones."""
    data = copy.deepcopy(sound[draw(st.integers(0, len(sound) - 1))])
    rng = draw(st.randoms(use_true_random=True))  # Hypothesis' own choices favour the first
    for _ in range(rng.randint(1, 3)):
        if places := list(_places(data)):
            (owner, key), (other, other_key) = rng.choices(places, k=2)
            value = rng.choice(ODD)
            changes = [value, value, [value], {"a": value}, [owner[key]], other[other_key]]
            owner[key] = copy.deepcopy(rng.choice(changes))
            if rng.random() < 0.15:
                del owner[key]
    return data


@st.composite
def damaged(draw, *sound):
    """Bytes of which a few are overwritten, inserted or cut out."""
    data = sound[draw(st.integers(0, len(sound) - 1))]
    rng = draw(st.randoms(use_true_random=True))
    for _ in range(rng.randint(1, 3)):
        at, patch = rng.randrange(len(data) + 1), rng.randbytes(rng.choice([0, 1, 1, 2]))
        patch = rng.choice([patch, patch, b'"', b",", b"\n", b"9"])
        data = data[:at] + patch + data[at + rng.choice([len(patch)] * 4 + [0, 9]) :]
    return data
