"""An older ledger is put back from a backup, while the files of later work are still there."""

import shutil

import pandas as pd
import pytest

from tests.support.cli import run_cli
from tests.support.studies.generated import GeneratedStudy
from venire import CheckError

pytestmark = pytest.mark.slow


@pytest.fixture
def restored(tmp_path, gemini):
    """A study whose ledger knows one of its three pairs and none of its ratings; and its twin."""
    study = GeneratedStudy(tmp_path / "study", 3)
    study.build(limit=1)
    ledger = next((study.folder / "workspace").glob("ledger*"))
    backup = shutil.copy(ledger, tmp_path / "backup")
    study.build()
    for rater in ("ann@a.org", "bo@b.org"):
        rows = {"item": list(study.column("image")), "rater": rater, "pool": "us", "value": 3}
        study.annotate.import_ratings(pd.DataFrame(rows).assign(question="fit"))
    whole = study.copy(tmp_path / "whole")
    shutil.copy(backup, ledger)
    return study, whole


def test_the_journal_brings_everything_back(restored, gemini):
    study, whole = restored
    assert [problem.fault for problem in study.verify().problems] == ["outdated"]
    assert study.plan().to_make == 0
    assert study.build().calls == 0
    assert study.counted_ratings() == whole.counted_ratings()
    assert study.spent() == pytest.approx(gemini.billed_usd)
    assert study.verify().passed


def test_without_a_journal_nothing_is_bought_and_the_ratings_come_back(restored, gemini):
    study, whole = restored
    shutil.rmtree(study.folder / "workspace" / "journal")  # as venire 0.1.0 kept none
    sent, result = len(gemini.requests), run_cli("verify", study.folder)
    assert result.code == 1
    assert "12 ratings" in result.out
    assert result.out.count("a paid reply") == 4
    with pytest.raises(CheckError, match="4 paid replies"):
        study.build()
    assert len(gemini.requests) == sent
    with pytest.raises(CheckError, match="other copy holds 4 paid replies"):
        GeneratedStudy(study.folder.parent / "other", 3).merge(study.folder)
    columns = ["item_id", "rater", "value", "shown"]
    rows = [sorted(one.stored_table("ratings")[columns].to_numpy().tolist()) for one in restored]
    assert rows[0] == rows[1]
    assert study.pseudonym("bo@b.org") == whole.pseudonym("bo@b.org")


def test_the_ledger_of_another_copy_is_not_mixed_with_this_journal(tmp_path, gemini):
    ours = GeneratedStudy(tmp_path / "ours", 2)
    ours.build(limit=1)
    theirs = ours.copy(tmp_path / "theirs")
    for study in (ours, theirs):
        study.build()
    shutil.copy(next((theirs.folder / "workspace").glob("ledger*")), ours.folder / "workspace")
    with pytest.raises(CheckError, match="venire merge"):
        ours.build()
