"""Real exports into a study, held against the readings in the fixtures' README."""

import json
import shutil
from itertools import permutations

import pytest

from tests.support.label_studio_server import result_of
from tests.support.paths import EXPORTS
from tests.support.studies.rating import RatingStudy
from venire._util.errors import InputError

pytestmark = pytest.mark.slow

FULL = ["json", "all.json", "snapshot.json", "snapshot-expanded.json", "tasks-api.json"]
FLAT = ["csv", "min.json", "all.csv", "all.min.json", "snapshot-expanded.csv"]


@pytest.fixture
def study(tmp_path):
    return RatingStudy(
        tmp_path,
        names=["007", "1e3", "img-c", "img-d", "img-e"],
        pools={p: {"members": [f"{p}{n}@example.org" for n in range(1, 6)]} for p in ("us", "cn")},
        questions={f"q{n}": {"scale": [1, 5], "text": f"Question {n}"} for n in range(1, 5)},
    )


def sums(study):
    return study.assembled().ratings.groupby("question")["value"].sum().tolist()


@pytest.mark.parametrize("form", FULL + FLAT)
def test_every_form_of_the_us_export_gives_37_ratings(study, form):
    done = study.annotate.import_ratings(EXPORTS / f"us.{form}", pool_name="us")
    assert (done.added, done.partial, sums(study)) == (37, 1, [33, 31, 28, 23])
    counted = {"superseded": 1, "empty": 1, "out of range": 1, "wrong pool": 1}
    counted |= {"skipped": 3, "ground truth": 1} if form in FULL else {"outsider": 1}
    assert counted.items() <= done.set_aside.items()
    assert done.set_aside.keys() - counted.keys() <= {"draft", "prediction"}
    assert study.set_aside() == done.set_aside


def test_one_project_in_several_files_counts_once(study):
    whole = study.annotate.import_ratings(f"us={EXPORTS / 'us.all.json'}").set_aside
    for form in FULL:
        assert study.annotate.import_ratings(f"us={EXPORTS}/us.{form}").added == 0
    assert study.set_aside() == whole
    assert study.annotate.import_ratings(f"us={EXPORTS}/us.csv").added == 0
    assert study.set_aside()["skipped"] == 3


@pytest.mark.parametrize("forms", [["json"], ["all.json"], ["csv", "json"], ["json", "min.json"]])
def test_an_overwritten_answer_is_kept_and_never_counts(study, forms):
    for form in forms:
        study.annotate.import_ratings(f"cn={EXPORTS}/cn.{form}")
    statuses = study.table("ratings")["status"].value_counts().to_dict()
    assert statuses == {"ok": 8, "overwritten": 4}
    assert sums(study) == [5, 6, 7, 8]


@pytest.mark.parametrize("form", ["json", "all.json", "csv", "min.json"])
def test_stars_and_choices_without_aliases(study, form):
    study.annotate.import_ratings(f"us={EXPORTS}/stars.{form}")
    who = "us1@example.org"
    assert study.counted_ratings() == {(who, "007", "q1"): 4, (who, "007", "q3"): 5}


def test_files_named_like_pools_need_no_flag(study):
    done = study.annotate.import_ratings([EXPORTS / "us.json", EXPORTS / "cn.json"])
    assert (done.added, done.overwritten, len(study.counted_ratings())) == (37 + 12, 4, 37 + 8)


def test_user_ids_against_a_roster_of_emails_ask_for_the_user_list(study, tmp_path):
    shutil.copy(EXPORTS / "us.json", tmp_path)
    with pytest.raises(InputError, match=r"users\.json"):
        study.annotate.import_ratings(tmp_path / "us.json", pool_name="us")
    assert study.set_aside() == {}


def export_of(study, second, answers, item="007"):
    annotation = {
        "id": 1,
        "completed_by": {"id": 3, "email": "us1@example.org"},
        "result": result_of(answers),
        "updated_at": f"2030-01-01T00:00:0{second}Z",
    }
    path = study.folder / f"at-{second}.json"
    path.write_text(json.dumps([{"id": 1, "data": {"item": item}, "annotations": [annotation]}]))
    return f"us={path}"


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_the_latest_answer_counts_in_whatever_order_exports_come(study, order):
    files = [export_of(study, n, {"q1": value, "q2": 1}) for n, value in enumerate((3, 4, 3))]
    for n in order:
        study.annotate.import_ratings(files[n])
    ratings = study.table("ratings")
    assert sums(study) == [3, 1]
    assert 4 in set(ratings.loc[ratings["status"].eq("replaced"), "value"])
    assert ratings["question"].eq("q2").sum() == 1


def test_answers_to_other_questions_are_counted(study):
    done = study.annotate.import_ratings(export_of(study, 0, {"q1": 2, "mood": 1}))
    assert (done.added, done.set_aside) == (1, {"unknown question": 1})
    with pytest.raises(InputError, match="1 unknown item"):
        study.annotate.import_ratings(export_of(study, 1, {"q1": 2}, item="008"))
