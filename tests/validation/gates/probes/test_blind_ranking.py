"""The gates that see all three responses of a triplet."""

import json
from random import Random

import pandas as pd
import pytest

from tests.support.triplet_texts import (
    OWN_TABLES,
    RANDOM_SCENES,
    blind_gates,
    counting_response,
    scene_triplets,
)
from venire.builders.triplets.drawn import SHARED_FACT
from venire.validation.gates.probes.blind_ranking import text_only_accuracy

TYPES = RANDOM_SCENES | OWN_TABLES


def blocking(rows):
    return {name: gate for name, gate in blind_gates(pd.DataFrame(rows)).items() if gate.blocks}


def written(number, texts, true, choices=None, **more):
    ids = {"triplet_id": f"t{number}", "group_id": f"g{number}", "source": "written"}
    fact = {"fact_answer": str(true), "fact_choices": choices and json.dumps(choices)}
    responses = dict(zip(("correct", "misperceived", "misreasoned"), texts, strict=True))
    return ids | fact | responses | {"question": "What is there?", **more}


def counted(count, values, wordings=(0, 0, 0)):
    """`values` makes the three counts from three different ones. None is any wordings."""
    rng, rows = Random(count), []
    for number in range(count):
        fronts, behind = values(*rng.sample(range(2, 12), 3)), rng.randint(1, 4)
        forms = wordings or rng.sample(range(3), 3)
        parts = zip(fronts, (0, 0, rng.choice((-1, 1))), forms, strict=True)
        texts = [counting_response(front, behind, slip, form) for front, slip, form in parts]
        rows.append(written(number, texts, fronts[0]))
    return rows


@pytest.mark.parametrize("name", TYPES)
def test_every_scene_triplet_with_a_shared_fact_is_named(name):
    rows = scene_triplets([TYPES[name]], 12, version=SHARED_FACT)
    assert len(blocking(rows)["shared_fact"].offenders) == 12
    assert set(text_only_accuracy(pd.DataFrame(rows), 0)) == {1}


def test_sound_triplets_cannot_hide_one_with_a_shared_fact():
    old = scene_triplets([TYPES["clock, value"]], 1, version=SHARED_FACT)
    found = blocking([*old, *scene_triplets([TYPES["pie, value"]], 200)])
    assert found["shared_fact"].offenders == ("clock-value-001",)
    assert "replace_shared_facts: true" in found["shared_fact"].fix


def test_honest_small_sets_seldom_fail():
    sets = [scene_triplets(RANDOM_SCENES.values(), 1, seed) for seed in range(30)]
    sets += [counted(n, lambda *three: three, None) for n in range(1, 31)]
    assert sum(bool(blocking(rows)) for rows in sets) <= 2


@pytest.mark.parametrize("count", [2, 60])
@pytest.mark.parametrize("values", [lambda a, b, _: (a, b, b), lambda a, b, _: (a, b, a)])
def test_a_shared_count_is_found_in_other_words(count, values):
    assert "shared_fact" in blocking(counted(count, values, (0, 1, 2)))


@pytest.mark.parametrize(("third", "fails"), [("Blue", True), ("Green", False)])
def test_a_shared_colour_is_found_in_other_words(third, fails):
    texts = (
        "The bus at the stop is red, so it is a city bus. Final answer: city",
        "Its paint is clearly blue. That marks the airport line. Final answer: airport",
        f"{third} is what I see, and since it rains, it goes to school. Final answer: school",
    )
    assert bool(blocking([written(0, texts, "Red", ["Red", "blue", "green"])])) == fails


def test_a_fact_that_cannot_be_read_counts_as_shared_only_if_the_writer_was_asked_to_share_it():
    texts = ("The door stands open.", "Someone shut the door.", "It is closed, so it rains.")
    old = {"model": "gemini/writer", "correct_by": "dataset"}
    for provenance, fails in ((old, True), (old | {"own_values": True}, False)):
        row = written(0, texts, "Yes", ["Yes", "No"], provenance=json.dumps(provenance))
        assert bool(blocking([row])) == fails


@pytest.mark.parametrize(
    ("values", "wordings"),
    [
        (lambda a, b, _: (a + 5, a + 5 + (-2, 2)[b % 2], a + 5 - (-2, 2)[b % 2]), (0, 0, 0)),
        (lambda a, b, _: (a + 20, a + 20 + (-9, 9)[b % 2], a + 20 + (-8, 8)[b % 2]), (0, 0, 0)),
        (lambda *three: three, (0, 1, 1)),
    ],
    ids=["the true value lies in the middle", "the wrong values lie close", "shared wording"],
)
def test_other_relations_between_the_three_fail_the_ranker(values, wordings):
    rows = counted(60, values, wordings)
    assert list(blocking(rows)) == ["ranker"]
    assert text_only_accuracy(pd.DataFrame(rows), 0).mean() > 0.9
