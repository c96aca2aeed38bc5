import pandas as pd
import pytest

from tests.support.images import encoded, make_image
from venire._util.errors import StoppedError
from venire._util.images import decode
from venire.validation.images import group_measures, measures_table
from venire.validation.images.match import decoded_match_scores, match_scores
from venire.validation.images.measures import measure_image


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
    last, measured = decode(workspace.get(pairs[-1][0])), []

    def stopping(*images):
        if last in images:
            raise StoppedError("A helper process has died.")
        return decoded_match_scores(*images)

    monkeypatch.setattr(measures_table, "SAVE_EVERY", 2)
    monkeypatch.setattr(group_measures, "decoded_match_scores", stopping)
    with pytest.raises(StoppedError):
        measures_table.pair_scores(pairs, workspace)
    monkeypatch.setattr(
        group_measures, "decoded_match_scores", lambda *images: measured.append(images) or {}
    )
    assert all(measures_table.pair_scores(pairs, workspace)[:-1])
    assert len(measured) == 1


def test_each_image_is_decoded_once_for_its_own_and_its_pairs_measures(workspace, monkeypatch):
    files = {name: encoded(make_image("tea", name), "PNG") for name in "abcd"}
    items = pd.DataFrame({"item_id": list(files), "image": map(workspace.put, files.values())})
    items = items.assign(source="file", group_id=list("gggd"), variant=[*"xyz", None])
    decoded = []
    monkeypatch.setattr(group_measures, "decode", lambda data: decoded.append(data) or decode(data))
    for _ in range(2):
        rows = measures_table.measure_items(items, workspace)
        assert sorted(decoded) == sorted(files.values())
    assert list(rows["phash"][:4]) == [measure_image(decode(one)).phash for one in files.values()]
    layouts = [match_scores(files[a], files[b])["layout"] for a, b in ("ab", "ac", "bc")]
    assert list(rows["layout"][4:]) == layouts
