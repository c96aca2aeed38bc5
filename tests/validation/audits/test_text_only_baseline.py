"""A judge's accuracy on triplets is always set beside that of text alone."""

import pandas as pd
import pytest

import venire
from tests.support.synthetic_judges import rankings
from tests.support.triplet_texts import RANDOM_SCENES, scene_triplets
from venire.builders.triplets.drawn import OWN_VALUES, SHARED_FACT
from venire.validation.audits.perception import audit_perception
from venire.validation.audits.probe_sentences import perception_sentences


@pytest.mark.parametrize(
    ("version", "sees", "baseline", "words"),
    [
        (OWN_VALUES, 0.9, 0.5, "which beats the 50% that text alone gets"),
        (OWN_VALUES, 0.5, 0.5, "does not show that it looks at the image"),
        (OWN_VALUES, 0.2, 0.5, "which is below the 50%"),
        (SHARED_FACT, 1.0, 1.0, "does not show that it looks at the image"),
        (SHARED_FACT, 0.8, 1.0, "which is below the 100%"),
    ],
)
def test_only_a_lead_over_text_alone_is_praised(version, sees, baseline, words):
    rows = scene_triplets(RANDOM_SCENES.values(), 12, version=version)
    triplets = pd.DataFrame(rows).set_index("triplet_id")
    given = rankings("j", sees, 0, triplets.index).rename(columns={"item": "item_id"})
    row = next(audit_perception(given.assign(condition="plain", sample=0), triplets, 0))
    found = {name: estimate.value for name, estimate in row.figures.items()}
    assert found["text_only"] == pytest.approx(baseline)
    assert found["over_text_only"] == pytest.approx(found["accuracy"] - baseline)
    assert words in next(perception_sentences(row))[0]


def test_without_the_texts_the_baseline_is_unknown_and_no_judge_beats_it():
    audit = venire.audit(judgments=rankings("j", 1, 0))
    assert audit.table("perception")["text_only"].isna().all()
    assert "up to 100%" in audit.summary("j")["perception"]
