"""Gates that use the interval for new raters, and that claim an order or a level."""

import json

import pytest

import venire
from tests.support.releases import reseal
from tests.support.studies.image_files import random_score

pytestmark = pytest.mark.slow

RELIABILITY = {"check": "reliability", "question": "liking", "pool": "us"}
DIVERGENCE = {"check": "divergence", "question": "liking"}
NAME = "divergence/liking/us/cn"


def test_reliability_can_be_held_to_the_interval_for_new_raters(study):
    study.rated(raters=3, noise=0.6)
    alpha = study.validate().questions["liking"].overall.pools["us"].alpha
    gate = RELIABILITY | {"min": round((alpha.low + alpha.new_raters.low) / 2, 3)}
    assert not study.edit(gates=[gate | {"lower_bound": True}]).blocking()
    found = study.edit(gates=[gate | {"new_raters": True}]).blocking()
    result = found["reliability/liking/us/alpha"]
    assert result.value.low == alpha.new_raters.low
    assert "Add raters" in result.fix


def test_a_gate_for_new_raters_does_not_pass_on_two_raters(study):
    gates = [RELIABILITY | {"new_raters": True}, DIVERGENCE | {"new_raters": True}]
    found = study.edit(gates=gates).rated(raters=2).blocking()
    assert set(found) == {"reliability/liking/us/alpha", NAME}
    assert all("3 raters" in result.summary for result in found.values())


def test_order_and_level_are_claimed_apart(study):
    study.rated(true_score=lambda pool, item: 0.7 * random_score(item) + 1.5 * (pool == "us"))
    assert not study.edit(gates=[DIVERGENCE | {"order": "alike", "level": "shifted"}]).blocking()
    assert venire.verify(study.release().path).passed
    result = study.edit(gates=[DIVERGENCE | {"order": "alike", "level": "equivalent"}]).blocking()
    assert "The level is shifted, not equivalent." in result[NAME].summary
    assert "`level: shifted`" in result[NAME].fix
    both = DIVERGENCE | {"order": "alike", "expect": "similar"}
    result = study.edit(gates=[both]).blocking()
    assert "The verdict is shifted, not similar." in result[NAME].summary


@pytest.mark.parametrize(
    ("gate", "words"),
    [
        (DIVERGENCE | {"expect": []}, "lets no verdict pass"),
        (RELIABILITY | {"statistic": "consensus", "new_raters": True}, "Only alpha"),
    ],
)
def test_a_gate_that_cannot_be_met_is_refused(study, gate, words):
    with pytest.raises(venire.InputError, match=words):
        study.edit(gates=[gate]).plan()


def test_verify_holds_a_release_to_its_new_statistics(study):
    release = study.rated().release().path
    path = release / "statistics.json"
    stated = json.loads(path.read_text("utf-8"))
    stated["questions"]["liking"]["pools"]["us"]["alpha"]["new_raters"]["low"] += 0.01
    stated["questions"]["liking"]["between"][0]["level"] = "equivalent"
    path.write_text(json.dumps(stated))
    reseal(release)
    (problem,) = venire.verify(release).problems
    assert "new_raters.low" in problem
    assert "level says equivalent" in problem
