import pytest

from tests.support.images import encoded, make_image
from venire._util.errors import StoppedError
from venire.validation.images import measures_table
from venire.validation.images.match import match_scores


@pytest.fixture
def pairs(workspace):
    def stored(*about):
        return workspace.put(encoded(make_image(*about), "PNG"))

    return [(stored(group, "us"), stored(group + group % 2, "cn")) for group in range(5)]


def test_other_processes_give_the_same_scores_and_pass_over_damage(workspace, pairs, monkeypatch):
    monkeypatch.setattr(measures_table, "WORTH_PROCESSES", 1)
    expected = [match_scores(*map(workspace.get, pair)) for pair in pairs]
    broken = (pairs[0][0], workspace.put(b"no image"))
    assert measures_table.pair_scores([broken, *pairs], workspace) == [{}, *expected]


def test_a_run_that_is_stopped_keeps_what_it_has_measured(workspace, pairs, monkeypatch):
    last, measured = workspace.get(pairs[-1][0]), []

    def stopping(*images):
        if last in images:
            raise StoppedError("A helper process has died.")
        return match_scores(*images)

    monkeypatch.setattr(measures_table, "SAVE_EVERY", 2)
    monkeypatch.setattr(measures_table, "match_scores", stopping)
    with pytest.raises(StoppedError):
        measures_table.pair_scores(pairs, workspace)
    monkeypatch.setattr(
        measures_table, "match_scores", lambda *images: measured.append(images) or {}
    )
    assert all(measures_table.pair_scores(pairs, workspace)[:-1])
    assert len(measured) == 1
