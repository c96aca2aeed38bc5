"""Two real processes on one workspace."""

import shutil

import pytest

import venire
from tests.support.faults.processes import KILL, KILLED, needs_faults
from tests.support.files import files_of
from tests.support.judging import judge_command
from tests.support.studies.folder import StudyFolder
from tests.support.studies.image_files import FileStudy
from tests.support.studies.mixed import MixedStudy

pytestmark = [pytest.mark.slow, needs_faults]


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    study = FileStudy(tmp_path_factory.mktemp("alone"), groups=3).rated(raters=2)
    study.ratings(raters=2).to_csv(study.folder / "ratings.csv", index=False)
    return study.release().path


def was_locked_out(result):
    return result.code == 3 and "Another venire command" in result.err


def test_a_second_build_is_turned_away_and_buys_nothing(sandbox, tmp_path):
    study, sent = MixedStudy(tmp_path), len(sandbox.gemini.requests)
    build = ["build", study.folder]
    first, second = sandbox.runner.together(build, build, pause_at=120)
    assert first.code == 0
    assert was_locked_out(second)
    assert study.build().calls == 0
    assert len(sandbox.gemini.requests) - sent == 4
    assert study.verify().passed


# Before the lock, in the making of the ledger, and not at all.
@pytest.mark.parametrize("pause_at", [2, 9, 0])
@pytest.mark.parametrize("other", ["build", "plan"])
def test_two_commands_meet_in_a_new_workspace(sandbox, tmp_path, released, other, pause_at):
    study = FileStudy(tmp_path, groups=3)
    both = sandbox.runner.together(["build", tmp_path], [other, tmp_path], pause_at, patience=0.5)
    assert all(result.code == 0 or was_locked_out(result) for result in both), both
    assert both[0].code == 0 or (other == "build" and both[1].code == 0)
    assert both[1].code == 0 or other == "build"
    assert study.verify().passed
    assert (tmp_path / "workspace" / ".gitignore").read_text() == "*\n"
    assert (
        StudyFolder(tmp_path)
        .stored_table("items")
        .equals(StudyFolder(released.parents[1]).stored_table("items"))
    )


@pytest.mark.parametrize("reader", ["plan", "verify", "prune"])
def test_a_reader_sees_a_whole_workspace_while_a_writer_is_at_work(
    sandbox, tmp_path, reader, released
):
    for pause_at in (5, 23):
        folder = shutil.copytree(released.parents[1], tmp_path / str(pause_at))
        write = ["annotate", "import", folder, folder / "ratings.csv", "--round=second"]
        both = sandbox.runner.together(write, [reader, folder], pause_at, patience=0.5)
        assert [result.code for result in both] == [0, 0], both
        assert both[0].changes > pause_at
        assert len(StudyFolder(folder).stored_table("ratings")) == 2 * 24
        assert venire.Benchmark(folder).verify().passed


def test_a_reader_undoes_the_half_commit_of_a_killed_writer(sandbox, tmp_path, released):
    def write(folder):
        shutil.copytree(released.parents[1], folder)
        return ["annotate", "import", folder, folder / "ratings.csv", "--round=second"]

    hot = 0
    for at in range(sandbox.runner.run(write(tmp_path / "baseline")).changes - 6, 0, -6):
        folder = tmp_path / str(at)
        assert sandbox.runner.run(write(folder), KILL, at).code == KILLED
        hot += (folder / "workspace" / "ledger.sqlite-journal").exists()
        assert venire.Benchmark(folder).verify().passed
    assert hot


@pytest.mark.parametrize("pause_at", [60, 0])
def test_two_judges_share_the_results_of_a_release(sandbox, tmp_path, released, pause_at):
    before, judge = (
        len(sandbox.fake_chat.requests),
        [*judge_command(released, sandbox.fake_chat), "--out", tmp_path],
    )
    both = sandbox.runner.together(judge, judge, pause_at)
    assert all(result.code == 0 or was_locked_out(result) for result in both), both
    assert any(result.code == 0 for result in both)
    assert was_locked_out(both[1]) or not pause_at
    assert (
        len(sandbox.fake_chat.requests) - before
        == len(StudyFolder(tmp_path).stored_table("judgments"))
        == 6
    )
    assert venire.Benchmark(tmp_path).verify().passed


def test_two_pulls_into_one_folder(sandbox, tmp_path, released):
    venire.publish_release(released, "lab/tiny")
    sandbox.runner.run(["pull", "lab/tiny", tmp_path / "to fill the cache"])
    pull = ["pull", "lab/tiny", tmp_path / "copy"]
    first, second = sandbox.runner.together(pull, pull, pause_at=20)
    assert first.code == 0
    assert was_locked_out(second)
    assert files_of(tmp_path / "copy") == files_of(released)
