from collections import Counter

import pandas as pd
import pytest

from tests.support.studies.folder import StudyFolder
from tests.support.triplet_texts import OWN_TABLES, RAINFALL, RANDOM_SCENES, scene_triplets
from venire._util.hashing import digest
from venire._util.images import as_png
from venire.builders.scenes.puzzles import PuzzleRequest, compose
from venire.validation.gates.probes.answers import answer_gate, final_answer
from venire.validation.gates.probes.stated_values import stated_values

TYPES = RANDOM_SCENES | OWN_TABLES


@pytest.mark.parametrize("name", TYPES)
def test_each_response_has_its_own_value_and_answer(name):
    rows = scene_triplets([TYPES[name]], 60)
    assert answer_gate(pd.DataFrame(rows).assign(kind="any")).status == "pass"
    for row in rows:
        values = stated_values(row)
        assert values.verbatim
        assert len({values.correct, values.misperceived, values.misreasoned}) == 3
        assert final_answer(row["misperceived"]) != final_answer(row["misreasoned"])


@pytest.mark.parametrize("name", ["gauge, value", "sign, number", "bar, own table"])
def test_the_true_value_is_lowest_middle_and_highest_as_often_as_the_misperceived_one(name):
    places = Counter()
    for values in map(stated_values, scene_triplets([TYPES[name]], 600)):
        three = [float(*one) for one in (values.correct, values.misperceived, values.misreasoned)]
        places[sorted(three).index(three[0])] += 1
        places[sorted(three).index(three[1])] -= 1
    assert max(map(abs, places.values())) < 60


def test_knowing_the_users_table_does_not_tell_the_true_value():
    rows = scene_triplets([OWN_TABLES["table, own table"]], 400)
    known = sum(float(row["fact_answer"]) in RAINFALL.values() for row in rows)
    assert 170 < known < 230


def test_the_image_of_a_table_shows_the_value_that_the_correct_response_states(tmp_path):
    entry, edit = OWN_TABLES["table, own table"]
    scenes = [entry.model_dump(mode="json", exclude_defaults=True) | {"count": 6}]
    study = StudyFolder(tmp_path, triplets={"scenes": scenes})
    study.build()
    changed = set()
    for index, row in enumerate(study.table("triplets").itertuples()):
        puzzle = compose(PuzzleRequest(0, entry, edit, index))
        assert row.image == digest(as_png(puzzle.draw(row.fact_answer).canvas.image()))
        assert row.fact_answer in row.correct
        changed.add(row.fact_answer != puzzle.attribute.value)
    assert changed == {True, False}
