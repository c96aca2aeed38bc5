"""Two real processes on one workspace."""

import shutil

import pytest

import venire
from tests.durability.processes import KILL, KILLED, needs_faults
from tests.support.mixed_study import MixedStudy, judging
from tests.support.probe_studies import table_in
from tests.support.studies import Study, files_of

pytestmark = [pytest.mark.slow, needs_faults]


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    study = Study(tmp_path_factory.mktemp("alone"), groups=3).rated(raters=2)
    study.ratings(raters=2).to_csv(study.folder / "ratings.csv", index=False)
    return study.release().path


def turned_away(ended):
    return ended.code == 3 and "Another venire command" in ended.err


def test_a_second_build_is_turned_away_and_buys_nothing(lab, tmp_path):
    study, asked = MixedStudy(tmp_path), len(lab.gemini.asked)
    build = ["build", study.folder]
    first, second = lab.processes.together(build, build, pause_at=120)
    assert first.code == 0
    assert turned_away(second)
    assert study.build().calls == 0
    assert len(lab.gemini.asked) - asked == 4
    assert study.verify().passed


# Before the lock, in the making of the ledger, and not at all.
@pytest.mark.parametrize("pause_at", [2, 9, 0])
@pytest.mark.parametrize("other", ["build", "plan"])
def test_two_commands_meet_in_a_new_workspace(lab, tmp_path, released, other, pause_at):
    study = Study(tmp_path, groups=3)
    both = lab.processes.together(["build", tmp_path], [other, tmp_path], pause_at, patience=0.5)
    assert all(ended.code == 0 or turned_away(ended) for ended in both), both
    assert both[0].code == 0 or (other == "build" and both[1].code == 0)
    assert both[1].code == 0 or other == "build"
    assert study.verify().passed
    assert (tmp_path / "workspace" / ".gitignore").read_text() == "*\n"
    assert table_in(tmp_path, "items").equals(table_in(released.parents[1], "items"))


@pytest.mark.parametrize("reader", ["plan", "verify", "prune"])
def test_a_reader_sees_a_whole_workspace_while_a_writer_is_at_work(lab, tmp_path, reader, released):
    for pause_at in (5, 23):
        folder = shutil.copytree(released.parents[1], tmp_path / str(pause_at))
        write = ["annotate", "import", folder, folder / "ratings.csv", "--round=second"]
        both = lab.processes.together(write, [reader, folder], pause_at, patience=0.5)
        assert [ended.code for ended in both] == [0, 0], both
        assert both[0].changes > pause_at
        assert len(table_in(folder, "ratings")) == 2 * 24
        assert venire.Benchmark(folder).verify().passed


def test_a_reader_undoes_the_half_commit_of_a_killed_writer(lab, tmp_path, released):
    def write(folder):
        shutil.copytree(released.parents[1], folder)
        return ["annotate", "import", folder, folder / "ratings.csv", "--round=second"]

    hot = 0
    for at in range(lab.processes.run(write(tmp_path / "calm")).changes - 6, 0, -6):
        folder = tmp_path / str(at)
        assert lab.processes.run(write(folder), KILL, at).code == KILLED
        hot += (folder / "workspace" / "ledger.sqlite-journal").exists()
        assert venire.Benchmark(folder).verify().passed
    assert hot


@pytest.mark.parametrize("pause_at", [60, 0])
def test_two_judges_share_the_results_of_a_release(lab, tmp_path, released, pause_at):
    heard, judge = len(lab.mind.heard), [*judging(released, lab.mind), "--out", tmp_path]
    both = lab.processes.together(judge, judge, pause_at)
    assert all(ended.code == 0 or turned_away(ended) for ended in both), both
    assert any(ended.code == 0 for ended in both)
    assert turned_away(both[1]) or not pause_at
    assert len(lab.mind.heard) - heard == len(table_in(tmp_path, "judgments")) == 6
    assert venire.Benchmark(tmp_path).verify().passed


def test_two_pulls_into_one_folder(lab, tmp_path, released):
    venire.publish_release(released, "lab/tiny")
    lab.processes.run(["pull", "lab/tiny", tmp_path / "to fill the cache"])
    pull = ["pull", "lab/tiny", tmp_path / "copy"]
    first, second = lab.processes.together(pull, pull, pause_at=20)
    assert first.code == 0
    assert turned_away(second)
    assert files_of(tmp_path / "copy") == files_of(released)
