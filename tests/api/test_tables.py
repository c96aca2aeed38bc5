"""`venire table`, and `validate --round`."""

import io

import pandas as pd
import pytest

import venire
from tests.support.cli import run_cli
from tests.support.studies.image_files import QUESTION
from venire import InputError
from venire.tables.schemas import table_names

pytestmark = pytest.mark.slow


def test_every_table_is_given_although_a_gate_blocks(study):
    study.rated(raters=1)
    assert study.blocking()
    sizes = {name: len(study.table(name)) for name in table_names()}
    assert (sizes["items"], sizes["ratings"], sizes["measures"], sizes["norms"]) == (24, 48, 36, 0)
    study.edit(images={"folder": "gone"})
    assert len(study.table("ratings")) == 48


def test_a_study_and_its_release_give_the_same_rows(study):
    release = venire.Benchmark(study.rated().release().path)
    for name in ("items", "ratings", "measures"):
        ours, theirs = study.table(name), release.table(name)
        pd.testing.assert_frame_equal(ours, theirs[ours.columns])


def test_each_format_holds_the_whole_table(study, tmp_path):
    expected = study.rated().table("ratings")[["item_id", "rater", "value"]].to_numpy().tolist()
    readers = {
        "csv": pd.read_csv,
        "parquet": pd.read_parquet,
        "jsonl": lambda path: pd.read_json(path, lines=True),
    }
    found = [
        pd.read_csv(io.StringIO(run_cli("table", study.folder, "ratings").out)),
        pd.DataFrame(run_cli("table", study.folder, "ratings", "--json").json["rows"]),
    ]
    for suffix, read in readers.items():
        assert (
            run_cli("table", study.folder, "ratings", "--out", tmp_path / f"r.{suffix}").code == 0
        )
        found.append(read(tmp_path / f"r.{suffix}"))
    assert all(
        rows[["item_id", "rater", "value"]].to_numpy().tolist() == expected for rows in found
    )
    assert "example.org" not in (tmp_path / "r.csv").read_text("utf-8-sig")


def test_a_wrong_name_or_file_is_refused(study, tmp_path):
    release = study.rated().release().path
    refusals = {
        "Did you mean 'ratings'": ["rating"],
        ".csv, .parquet or .jsonl": ["ratings", "--out", tmp_path / "r.xls"],
        "never changes": ["ratings", "--out", release / "r.csv"],
    }
    for message, arguments in refusals.items():
        result = run_cli("table", release, *arguments)
        assert (result.code, message in " ".join(result.err.split())) == (2, True)


def test_a_round_is_validated_without_editing_the_spec(study):
    study.rated().annotate.import_ratings(study.ratings(raters=2, prefix="early"), round="pilot")
    spec, main = study.spec.read_bytes(), study.validate()
    report = main.report.read_bytes()
    pilot = run_cli("validate", study.folder, "--round", "pilot", "--json").json
    assert pilot["questions"]["liking"]["pools"]["us"]["ratings"] == 48
    assert main.questions["liking"].overall.pools["us"].ratings == 120
    assert "On the round 'pilot' alone" in run_cli("validate", study.folder, "--round=pilot").out
    assert "round-pilot" in pilot["report"]
    assert (study.spec.read_bytes(), main.report.read_bytes()) == (spec, report)
    with pytest.raises(InputError, match="Did you mean 'pilot'"):
        study.validate(round="pilt")


@pytest.mark.parametrize("exclude", [None, {"items": {"g03": "Dull."}}])
def test_a_pilot_on_a_scale_that_has_changed_is_stale(study, exclude):
    study.build()
    study.annotate.import_ratings(study.ratings(raters=2, prefix="early"), round="pilot")
    study.edit(questions={"liking": QUESTION | {"scale": [1, 7]}}, exclude=exclude).build()
    versions = pd.read_csv(study.folder / "reports" / "versions.csv")
    study.ids = list(versions.loc[versions["current"].eq("yes"), "version"])
    study.annotate.import_ratings(study.ratings())
    release = study.release().path
    ratings = venire.Benchmark(release).table("ratings")
    assert set(ratings.loc[ratings["round"].eq("pilot"), "status"]) == {"stale"}
    assert venire.verify(release).passed
