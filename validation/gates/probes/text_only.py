"""Gates on text-only leakage: whether a classifier can tell the true trace without the image.

It picks one of a pair's two traces, and is cross-validated by source image. A tie counts as half.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse

from venire._util.hashing import fingerprint
from venire.validation.gates.gate_result import GateResult, decided
from venire.validation.stats.analytic_intervals import proportion_interval
from venire.validation.stats.pool_data import Floats, Ints

SIGNIFICANCE = 0.01
NOISE = 1.5  # for a classifier with many features
_FOLDS, _SHUFFLES, _AT_ONCE = 5, 1000, 50
_TOKEN = re.compile(r"\d+(?:[.:]\d+)*|\w+|[^\w\s]")
_NUMBER = re.compile(r"\d+(?:\.\d+)?")


@dataclass(frozen=True)
class PairClassifier:
    """A linear classifier on the true trace's features minus the false one's."""

    differences: sparse.csr_array
    groups: Ints
    noise: float = 0  # standard deviations by which a feature must lean before it counts

    @property
    def images(self) -> int:
        return int(self.groups.max()) + 1

    @cached_property
    def hits(self) -> Floats:
        """Each pair's cross-validated credit."""
        return self.credit(np.ones((self.images, 1)))[:, 0]

    @cached_property
    def by_group(self) -> sparse.csr_array:
        pairs = len(self.groups)
        members = sparse.csr_array((np.ones(pairs), (self.groups, np.arange(pairs))))
        return sparse.csr_array(members @ self.differences)

    def credit(self, signs: Floats) -> Floats:
        """Pairs by labellings: 1, 0.5 or 0. A sign of -1 swaps a group's two traces."""
        swapped, credit = signs[self.groups], np.empty((len(self.groups), signs.shape[1]))
        for fold in range(_FOLDS):
            held, training = self.groups % _FOLDS == fold, np.arange(len(signs)) % _FOLDS != fold
            weights = _weights(self.by_group[training], signs[training], self.noise)
            margins = np.round(self.differences[held] @ weights, 9) * swapped[held]
            credit[held] = (np.sign(margins) + 1) / 2
        return credit

    def permutation_p(self, accuracy: float, seed: int) -> float:
        """The p-value of this accuracy, from swapping each group's labels at random."""
        rng, shape = np.random.default_rng(seed), (self.images, _AT_ONCE)
        as_good = sum(
            int((self.credit(rng.choice([-1.0, 1.0], shape)).mean(axis=0) >= accuracy - 1e-9).sum())
            for _ in range(_SHUFFLES // _AT_ONCE)
        )
        return (as_good + 1) / (_SHUFFLES + 1)


def _weights(seen: sparse.csr_array, signs: Floats, deviations: float) -> Floats:
    """Each feature's lean to the true trace, less what noise explains.

    Without that, the many features of the values themselves would drown one telltale word.
    """
    lean = seen.T @ signs
    noise = deviations * np.sqrt((seen * seen).sum(axis=0))[:, None]
    weights: Floats = (lean - np.clip(lean, -noise, noise)) / (abs(seen).sum(axis=0) + 1)[:, None]
    return weights


def text_gates(
    table: str, rows: pd.DataFrame, true: str, false: str, most: float, seed: int
) -> Iterator[GateResult]:
    """Test each source by itself, so that many sound pairs cannot hide a few that leak."""
    fix = "A judge could score without the image. Make the true and the false values alike in "
    fix += "length and in how common they are, and use each in both roles."
    labels = {"classifier": "A classifier on the words", "length": "Length"}
    for source, own in rows.groupby("source"):
        for name, model in pair_classifiers(own, true, false, seed).items():
            claim = f"{labels[name]} tells {true} from {false}"
            yield leak_test(f"{table}/text/{source}/{name}", claim, fix, model, most, seed)


def pair_classifiers(
    rows: pd.DataFrame, true: str, false: str, seed: int
) -> dict[str, PairClassifier]:
    """The rules that see two texts, by their names in a gate's id."""
    groups = fold_groups(rows, seed)
    longer = np.sign((rows[true].str.len() - rows[false].str.len()).to_numpy(float))
    return {
        "classifier": PairClassifier(_word_differences(rows[true], rows[false]), groups, NOISE),
        "length": PairClassifier(sparse.csr_array(longer[:, None]), groups),
    }


def fold_groups(rows: pd.DataFrame, seed: int) -> Ints:
    """The groups, numbered in an order that no name decides, since the number picks the fold."""
    return pd.factorize(rows["group_id"].map(lambda g: fingerprint(seed, g)), sort=True)[0]


def leak_test(
    gate: str, claim: str, fix: str, model: PairClassifier, most: float, seed: int
) -> GateResult:
    """Fails above `most`, unless honest traces would do as well more than once in a hundred."""
    if model.images == 1:
        why = "One source image is too few to test whether text gives the answer away."
        return GateResult(gate, "pass", why, threshold=most)
    accuracy = float(model.hits.mean())
    summary, passed = f"{claim} {accuracy:.1%} of the time; the limit is {most:.0%}.", True
    if accuracy > most:
        p = model.permutation_p(accuracy, seed)
        if passed := p > SIGNIFICANCE:
            summary += f" With {model.images:,} source images, that may be chance (p = {p:.2f})."
    estimate = proportion_interval(pd.Series(model.hits), pd.Series(model.groups))
    return decided(gate, passed, summary, fix, estimate, most)


def _word_differences(true: pd.Series, false: pd.Series) -> sparse.csr_array:
    columns: dict[str, int] = {}
    places: list[int] = []
    signs: list[float] = []
    ends = [0]
    for first, second in zip(true, false, strict=True):
        ours, theirs = _features(first), _features(second)
        for feature in sorted(ours ^ theirs):
            places.append(columns.setdefault(feature, len(columns)))
            signs.append(1.0 if feature in ours else -1.0)
        # Without this, a false value that is always the larger would go unnoticed.
        places.append(columns.setdefault("<larger numbers>", len(columns)))
        signs.append(_first_larger(first, second))
        ends.append(len(places))
    return sparse.csr_array((signs, places, ends), shape=(len(true), len(columns)))


def _features(text: str) -> set[str]:
    """Words, pairs of words, and how each number ends."""
    words = _TOKEN.findall(text.casefold())
    endings = (f"<ends in {word[-1]}>" for word in words if word[-1].isdigit())
    return {*words, *map(" ".join, pairwise(words)), *endings}


def _first_larger(first: str, second: str) -> float:
    """Compares the first number in which two texts differ."""
    numbers = zip(_NUMBER.findall(first), _NUMBER.findall(second), strict=False)
    return next((1.0 if float(a) > float(b) else -1.0 for a, b in numbers if a != b), 0.0)
