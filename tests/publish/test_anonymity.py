"""Nothing in a release tells who a rater is."""

import re

import pytest

import venire
from tests.support.files import files_of
from tests.support.studies.image_files import FileStudy
from venire import InputError

pytestmark = pytest.mark.slow


def test_the_list_of_raters_does_not_give_their_pseudonyms(tmp_path):
    one, other = (FileStudy(tmp_path / name, groups=2).rated(raters=10) for name in "ab")
    people = sorted(set(one.ratings(raters=10)["rater"]))
    ours, theirs = ([study.pseudonym(who) for who in people] for study in (one, other))
    assert all(re.fullmatch("(us|cn)-[0-9a-f]{10}", name) for name in ours)
    assert set(ours).isdisjoint(theirs)
    ranks = [[sorted(names).index(name) for name in names] for names in (ours, theirs)]
    assert ranks[0] != ranks[1]


def test_the_order_of_files_rows_and_exclusions_leaves_no_trace(tmp_path):
    released = []
    for name, step in (("a", 1), ("b", -1)):
        study = FileStudy(tmp_path / name).with_fixed_secret()
        study.build()
        for _, own in list(study.ratings(raters=7)[::step].groupby("rater"))[::step]:
            study.annotate.import_ratings(own)
        excluded = [f"person{n}@us.example.org" for n in (0, 1)][::step]
        study.edit(exclude={"raters": dict.fromkeys(excluded, "Rushed.")})
        released.append(files_of(study.release().path))
    assert released[0] == released[1]


def test_the_pseudonyms_of_0_1_0_stay(format_1):
    study = venire.Benchmark(format_1)
    study.build()
    released = venire.Benchmark(format_1 / "releases" / "tiny-1.0.0").table("ratings")
    assert set(study.table("ratings")["rater"]) == set(released["rater"])


def with_raters(study, *ids):
    study.build()
    ratings = study.ratings()
    names = {f"person{number}@us.example.org": who for number, who in enumerate(ids)}
    return study.annotate.import_ratings(ratings.replace({"rater": names}))


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"card": {"limitations": "Worker A3KX9WQ2 was slow."}}, "A3KX9WQ2"),
        ({"card": {"biases": "maria  LOPEZ is a chef."}}, "Maria Lopez"),
        ({"card": {"consent": "John Doe signed late."}}, "john.doe@lab.org"),
        ({"card": {"biases": "See Lopez, María."}}, "Maria Lopez"),
        ({"card": {"biases": "Worker 5f3c9a1be2 left."}}, "5f3c9a1be2@"),
        ({"exclude": {"raters": {"Maria Lopez": "Maria rushed."}}}, "Maria Lopez"),
        ({"card": {"uses": "感谢王伟的帮助。"}}, "王伟"),
        (
            {"pools": {"us": {"description": "With Maria Lopez."}, "cn": {"language": "zh"}}},
            "Maria",
        ),
        ({"waivers": [{"gate": "coverage", "reason": "A3KX9WQ2 left."}]}, "A3KX9WQ2"),
    ],
)
def test_no_prose_names_a_rater(study, keys, named):
    with_raters(
        study, "A3KX9WQ2", "Maria Lopez", "john.doe@lab.org", "王伟", "5f3c9a1be2@panel.org"
    )
    with pytest.raises(InputError, match=f"names the rater '{named}"):
        study.edit(**keys).release()
    assert not (study.folder / "releases").exists()


def test_short_ids_and_authors_who_rated_do_not_block(study):
    with_raters(study, "A", "12", "Maria Lopez")
    card = {"authors": ["Maria Lopez"], "limitations": "A study of 12 pairs."}
    assert study.edit(card=card).release().path.is_dir()


def test_an_id_that_looks_like_a_pseudonym_gets_one(study):
    with_raters(study, "us-4821")
    assert "us-4821" not in set(study.table("ratings")["rater"])


def test_an_id_that_a_release_will_show_is_noted(study, tmp_path):
    returning = study.rated().pseudonym("person0@us.example.org")
    later = FileStudy(tmp_path / "later", base=str(study.release().path), version="1.1.0")
    later.build()
    imported = later.annotate.import_ratings(
        later.ratings().head(1).assign(rater=returning), round="2"
    )
    assert any("shows the ids as they are" in note for note in imported.notes)
