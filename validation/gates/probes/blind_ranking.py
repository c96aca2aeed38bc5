"""Whether triplets can be ranked without the image, by a rule that sees all three responses.

Broken reasoning shows in the text by design. So a rule is told which response is the misreasoned
one, and has to order the other two: chance is 50%.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse

from venire._util.text import abbreviate_list, pluralize
from venire.specs.triplets import Triplets
from venire.study.study import Study
from venire.tables.judgments import RESPONSES
from venire.validation.gates.gate_result import GateResult, none_allowed
from venire.validation.gates.probes.answers import final_answer
from venire.validation.gates.probes.stated_values import is_number, sharing_a_fact, words_in
from venire.validation.gates.probes.text_only import (
    NOISE,
    PairClassifier,
    fold_groups,
    leak_test,
    pair_classifiers,
)
from venire.validation.stats.analytic_intervals import proportion_interval
from venire.validation.stats.pool_data import Floats

BLIND_ACCURACY = 0.5

_REPLACE = (
    "Add `replace_shared_facts: true` under `triplets` in the spec, see the cost with "
    "`venire plan`, and run `venire build`. To release them as they are, waive {gate}."
)
_UNEVEN = (
    "A judge could score without the image. Read a sample for what sets the correct response "
    "apart. Use another writer or, for scenes, another `seed`. To release them as they are, waive "
    "{gate}."
)


def blind_ranking_gates(study: Study) -> Iterator[GateResult]:
    """For each source, one gate on shared facts and one on every other relation of the texts."""
    most, seed = (study.spec.triplets or Triplets()).max_text_accuracy, study.spec.seed
    for source, rows in study.tables["triplets"].groupby("source"):
        gate, shared = f"triplets/blind/{source}", sharing_a_fact(rows)
        yield none_allowed(
            f"{gate}/shared_fact",
            shared,
            clean="No two responses were found to state the same value of the visual fact.",
            faulty=f"{len(shared):,} of {pluralize(len(rows), 'triplet')} can be ranked without "
            "the image: two responses share their visual fact, so the third is the odd one out "
            f"({abbreviate_list(shared, 3)}). A high score on them does not show that a judge "
            "looks at the image.",
            fix=_REPLACE.format(gate=gate),
        )
        claim = "Without the image, a rule that compares the three responses ranks them right"
        fix = (_REPLACE if shared else _UNEVEN).format(gate=gate)
        yield leak_test(f"{gate}/ranker", claim, fix, relation_classifier(rows, seed), most, seed)


def text_only_accuracy(triplets: pd.DataFrame, seed: int) -> pd.Series:
    """By triplet id, the chance that the best of the gates' rules ranks all three right.

    A learnt rule counts where its confidence interval lies above a guess, since the best of
    several rules beats a guess by luck alone.
    """
    accuracy = pd.Series(BLIND_ACCURACY, pd.Index(triplets["triplet_id"]))
    for _, rows in triplets.groupby("source"):
        pair = pair_classifiers(rows, "correct", "misperceived", seed)
        rules: list[Floats] = [np.full(len(rows), BLIND_ACCURACY)]
        rules += [m.hits for m in (relation_classifier(rows, seed), *pair.values()) if _learnt(m)]
        shared = rows["triplet_id"].isin(sharing_a_fact(rows))
        accuracy.loc[rows["triplet_id"]] = max((np.where(shared, 1, r) for r in rules), key=np.sum)
    return accuracy


def relation_classifier(triplets: pd.DataFrame, seed: int) -> PairClassifier:
    """Orders the two sound responses by how each relates to the misreasoned one."""
    texts = triplets[["question", *RESPONSES]].itertuples(index=False)
    signs = np.array([_relations(question, responses) for question, *responses in texts])
    return PairClassifier(sparse.csr_array(signs), fold_groups(triplets, seed), NOISE)


def _learnt(model: PairClassifier) -> bool:
    found = proportion_interval(pd.Series(model.hits), pd.Series(model.groups))
    return (found.low or 0) > BLIND_ACCURACY


def _relations(question: str, responses: Sequence[str]) -> Floats:
    """For each relation, 1 if the first response has more of it, and -1 if the second has."""
    words = [words_in(text) for text in responses]
    answers = [words_in(final_answer(text) or "") for text in responses]
    first, second, third = map(set, words)
    asked = set(words_in(question))
    differences = [
        _closer(first, second, third),
        _closer(*(set(pairwise(text)) for text in words)),
        _closer(*({text[at : at + 3] for at in range(len(text))} for text in responses)),
        _closer(*({" ".join(answer)} for answer in answers)),
        _closer(first, second, asked),
        *_number_relations(*(len(text) for text in responses)),
        *_number_relations(*_first_differing_numbers(words)),
        *_number_relations(*_first_differing_numbers(answers)),
    ]
    return np.sign(differences).astype(float)


def _closer(*sets: set[str] | set[tuple[str, str]]) -> int:
    first, second, third = sets
    return len(third & first) - len(third & second)


def _number_relations(first: float, second: float, third: float) -> tuple[float, float]:
    """Which of the two is nearer to the third, and which lies in the middle of all three."""
    middle = sorted((first, second, third))[1]
    nearer = round(abs(second - third) - abs(first - third), 9)
    return nearer, (first == middle) - (second == middle)


def _first_differing_numbers(texts: Sequence[Sequence[str]]) -> tuple[float, ...]:
    numbers = ([_size(word) for word in text if is_number(word)] for text in texts)
    return next((one for one in zip(*numbers, strict=False) if one[0] != one[1]), (0, 0, 0))


def _size(number: str) -> float:
    """Times and dates are ordered by their first two parts."""
    return float(".".join(number.replace(",", "").replace(":", ".").split(".")[:2]))
