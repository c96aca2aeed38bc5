"""How often the intervals for new raters hold the truth, when every run draws new raters."""

from dataclasses import replace

import numpy as np
import pandas as pd

from venire.validation.agreement.pools import QuestionData, agreement
from venire.validation.agreement.question_agreement import QuestionAgreement
from venire.validation.audits.against_pools import POOLS, audit_pools
from venire.validation.audits.panel import make_panel
from venire.validation.audits.scales import AlignedScores
from venire.validation.audits.tilt import audit_tilt
from venire.validation.stats.alpha import alpha_value
from venire.validation.stats.estimates import for_new_raters

from .pools import Raters, Scenario, joined
from .tables import print_table

LEAST = 0.92
STATISTICS = ("alpha", "corrected r", "tilt", "MAE")
PANELS = {
    "3 raters": Raters(raters=3),
    "5 raters": Raters(raters=5),
    "10 raters": Raters(raters=10),
    "a crowd of 60, 3 per item": Raters(raters=60, per_item=3),
}
STUDIES = {
    f"{name}, leniency SD {leniency}": Scenario(
        replace(raters, leniency_sd=leniency, taste=0.3), r=0.5
    )
    for name, raters in PANELS.items()
    for leniency in (0.2, 0.4, 0.8)
}


def draw(study, rng):
    """Two pools, and a judge that follows the first somewhat more than the second."""
    scores, trait = study.true_scores(rng)
    judge = 0.6 * scores[0] + 0.4 * scores[1] + rng.normal(0, 0.6, study.items)
    return study.rate(scores, trait, rng), np.clip(judge.round(), *study.scale)


def estimates(study, pools, judge):
    """The four statistics, as `agree` and `audit` compute them."""
    ratings = pd.concat(
        pd.DataFrame({"item_id": one.item, "pool": name, "rater": one.rater, "value": one.value})
        for name, one in zip("ab", pools, strict=True)
    )
    answers = QuestionData(ratings, study.level, scale=study.scale)
    found = agreement(answers)
    judgments = pd.DataFrame({"item_id": np.arange(study.items).astype(str), "value": judge})
    judgments = judgments.assign(judge="j", condition="c", sample=0)
    judgments[["origin", "language", "persona", "examples"]] = None
    scores = AlignedScores(judgments, study.scale)
    panel = make_panel("q", QuestionAgreement(answers, found), scores, pd.DataFrame())
    errors = next(row for row in audit_pools(panel) if row.table == POOLS.name)
    tilt = next(audit_tilt(panel)).figures["tilt"]
    return found.pools["a"].alpha, found.between[0].r_corrected, tilt, errors.figures["mae"]


def truths(study, panels):
    """Alpha and corrected r of many panels' ratings together, and their mean tilt and MAE."""
    rng = np.random.default_rng(3)
    drawn = [draw(study, rng) for _ in range(panels)]
    pools = [joined([two[side] for two, _ in drawn], study.items) for side in (0, 1)]
    judge = np.concatenate([scores for _, scores in drawn])
    a, b = (pool.summarised().mean.reshape(panels, -1) for pool in pools)
    errors = np.abs(judge.reshape(panels, -1) - [a, b]).mean(axis=2)
    tilts = (errors[1] - errors[0]) / np.abs(a - b).mean(axis=1)
    # A crowd of 300 on every item stands for the population's own means.
    everyone = replace(study, first=replace(study.first, raters=300, per_item=None), items=1000)
    means = [[p.summarised().mean for p in everyone.draw(rng)] for _ in range(panels // 100)]
    r = np.mean([np.corrcoef(two)[0, 1] for two in means])
    return alpha_value(pools[0], study.level), r, tilts.mean(), errors[0].mean()


def coverage(study, runs, panels=2000):
    """The share of runs whose interval holds the truth: over items, then for new raters.

    A run with no interval, as when a pool is too unreliable for a corrected r, is left out.
    """
    rng, truth, hits = np.random.default_rng(4), truths(study, panels), []
    for _ in range(runs):
        found = estimates(study, *draw(study, rng))
        found += tuple(map(for_new_raters, found))
        hits.append(
            [
                np.nan if one.low is None else one.low <= wanted <= one.high
                for one, wanted in zip(found, 2 * truth, strict=True)
            ]
        )
    return np.nanmean(np.array(hits, float), axis=0).reshape(2, -1)


def run(runs):
    found = {name: coverage(study, runs) for name, study in STUDIES.items()}
    for title, index in (("Over items", 0), ("For new raters", 1)):
        print_table(title, STATISTICS, ((name, both[index]) for name, both in found.items()))
    return all(both[1].min() >= LEAST for both in found.values())
