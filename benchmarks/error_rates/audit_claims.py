"""How often the audit's sentences claim what is false, and how often they find what is true."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from venire.validation.agreement.pools import QuestionData, agreement
from venire.validation.agreement.question_agreement import QuestionAgreement
from venire.validation.audits.against_pools import audit_pools
from venire.validation.audits.conclusions import REACHES, SHORT, conclude
from venire.validation.audits.geometry import audit_geometry
from venire.validation.audits.panel import JudgeRun, make_panel
from venire.validation.audits.pool_pair_sentences import pool_pair_sentences
from venire.validation.audits.prompt_effects import audit_effects
from venire.validation.audits.rating_sentences import rating_sentences
from venire.validation.audits.scales import AlignedScores
from venire.validation.audits.tilt import audit_tilt

from .pools import Raters, Scenario
from .tables import print_table

MOST_FALSE = 0.07
USUAL = Raters(leniency_sd=0.4, taste=0.3)
FAULTS = ("less well than", "constant rating", "avoids low", "is noisy")


def unequal(raters, few=3, **study):
    return Scenario(replace(raters, raters=20), replace(raters, raters=few), r=0.3, **study)


# Each is a study, and whether the audit gets only its norms.
TWO_POOLS = {
    "20 and 3 raters": (unequal(Raters()), False),
    "leniency SD 0.8": (unequal(Raters(leniency_sd=0.8)), False),
    "leniency SD 0.4, tastes SD 0.3": (unequal(USUAL), False),
    "the same, unknown raters": (unequal(replace(USUAL, known=False)), False),
    "the same, norms": (unequal(USUAL), True),
    "the same, 20 and 2 raters": (unequal(USUAL, few=2), False),
    "the same, 60 items": (unequal(USUAL, items=60), False),
    "the same, 5 and 5 raters": (Scenario(USUAL, r=0.3), False),
    "20 raters, and 3 per item of 60": (
        replace(unequal(USUAL), second=replace(USUAL, raters=60, per_item=3)),
        False,
    ),
}
ONE_POOL = {
    "5 raters, all alike": Scenario(Raters()),
    "5 raters, leniency SD 0.4, tastes SD 0.3": Scenario(USUAL),
    "the same, 3 raters": Scenario(replace(USUAL, raters=3)),
    "the same, unknown raters": Scenario(replace(USUAL, known=False)),
    "the same, 3 per item of 60": Scenario(replace(USUAL, raters=60, per_item=3)),
    "5 raters who hardly agree": Scenario(replace(USUAL, noise=3.5)),
}


def rated(study, pools, norms=False):
    """The audit's panel of these pools, as yet without judges."""
    parts = [
        pd.DataFrame({"item_id": one.item, "pool": name, "rater": one.rater, "value": one.value})
        for name, one in zip("ab", pools, strict=False)
    ]
    ratings = pd.concat(parts)
    ratings["item_id"] = ratings["item_id"].map("{:04}".format)  # sorted like the scores
    if pools[0].rater is None:
        ratings = ratings.drop(columns="rater")
    answers = QuestionData(ratings, study.level, scale=study.scale)
    if norms:
        table = ratings.groupby(["item_id", "pool"])["value"].agg(mean="mean", sd="std", n="count")
        answers = replace(answers, ratings=ratings[:0], norms=table.reset_index())
    nobody = pd.DataFrame(columns=["item_id", "judge", "condition"])
    finding = QuestionAgreement(answers, agreement(answers))
    return make_panel("q", finding, AlignedScores(nobody, study.scale), pd.DataFrame())


def scored(values, judge="j", persona=None, again=None):
    missing = np.full(len(values), np.nan)
    return JudgeRun(
        judge=judge,
        condition=persona or "neutral",
        origin=None,
        language=None,
        persona=persona,
        examples=None,
        values=values,
        single=values,
        second=missing if again is None else again,
        unmapped=None,
        by_order=np.stack([missing, missing, values]),
    )


def judged(panel, *runs):
    return replace(panel, runs=list(runs))


def answer(study, scores, rng, noise=0.6):
    return np.clip((scores + rng.normal(0, noise, study.items)).round(), *study.scale)


def between(scores, orientation):
    """The true scores of a judge that follows the first pool at +1, and the second at -1."""
    return (scores[0] + scores[1] + orientation * (scores[0] - scores[1])) / 2


def said_between_pools(panel, *audits):
    """All sentences on two pools, from the tables that they read."""
    fits = islice(audit_pools(panel), len(panel.runs) * len(panel.pools))
    rows = conclude(
        [*(fits if audit_tilt in audits else ()), *(r for a in audits for r in a(panel))]
    )
    own = ([row for row in rows if row.keys["judge"] == judge] for judge in panel.main)
    return " ".join(text for some in own for text, _ in pool_pair_sentences(panel, some))


def said_of_one_pool(panel):
    rows = conclude([*audit_pools(panel), *audit_geometry(panel)])
    texts, traits = zip(*rating_sentences(panel, panel.main["j"], rows), strict=True)
    return " ".join(texts), traits


def sides(text, pools="ab"):
    return any(
        f"{verb} {pool} " in text for pool in pools for verb in ("sides with", "slightly to")
    )


def faults(text):
    return any(fault in text for fault in FAULTS)


def orientation_rates(study, norms, runs, judges=1):
    """Neutral judges on every run, and one at +0.7 or at -0.7 on every fourth."""
    rng, neutral, oriented = np.random.default_rng(5), [], {"a": [], "b": []}
    for run in range(runs):
        scores, trait = study.true_scores(rng)
        panel = rated(study, study.rate(scores, trait, rng), norms)
        given = [scored(answer(study, between(scores, 0), rng), f"j{n}") for n in range(judges)]
        text = said_between_pools(judged(panel, *given), audit_tilt)
        neutral.append([sides(text), "It tracks" in text])
        if run % 4 < 2:
            pool, orientation = (("a", 0.7), ("b", -0.7))[run % 4]
            given[0] = scored(answer(study, between(scores, orientation), rng), "j0")
            text = said_between_pools(judged(panel, *given), audit_tilt)
            oriented[pool].append([sides(text, pool), f"It tracks {pool} " in text])
    found = np.mean(oriented["a"], axis=0), np.mean(oriented["b"], axis=0)
    return [*np.mean(neutral, axis=0), found[0][0], found[1][0], (found[0][1] + found[1][1]) / 2]


def persona_rates(study, runs, judges=6):
    """Audits with two inert personas for each judge; on every other run, one persona works."""
    rng, false, found = np.random.default_rng(6), [], []
    for run in range(runs):
        scores, trait = study.true_scores(rng)
        panel = rated(study, study.rate(scores, trait, rng))
        given = [
            scored(answer(study, between(scores, 0), rng), f"j{n}", persona)
            for n in range(judges)
            for persona in (None, "a", "b")
        ]
        false.append("it moves" in said_between_pools(judged(panel, *given), audit_effects))
        if run % 2:
            given[1] = scored(answer(study, between(scores, 0.7), rng), "j0", "a")
            text = said_between_pools(judged(panel, *given), audit_effects)
            found.append("speak for a, it moves toward a" in text)
    return np.mean(false), np.mean(found)


def baseline_rates(study, runs):
    """The shares of runs, in the order of `BASELINE_COLUMNS`."""
    rng, hits = np.random.default_rng(7), []
    for _ in range(runs):
        (scores, _), trait = study.true_scores(rng)
        pool = study.first.rate(scores, trait, study.scale, rng)
        panel, mean = rated(study, [pool]), pool.summarised().mean

        def said(values, again=None, panel=panel):
            return said_of_one_pool(judged(panel, scored(values, again=again)))

        raters = study.first
        person = scores + rng.normal(0, raters.leniency_sd) + rng.normal(0, raters.taste) * trait
        first, again = (answer(study, person, rng, raters.noise) for _ in range(2))
        poor = answer(study, scores, rng, noise=1.3)
        errors = np.abs(poor - mean) + rng.random(study.items) / 1000
        picky = np.where(errors < np.quantile(errors, 0.7), poor, np.nan)
        weak = said(poor)[1]
        hits.append(
            [
                faults(said(first, again)[0]),
                faults(said(mean)[0]),
                REACHES in said(picky)[1],
                REACHES in weak,
                SHORT in weak,
                REACHES in said(answer(study, scores, rng))[1],
                "floored" in said(np.maximum(first, 3))[1],
            ]
        )
    return np.mean(hits, axis=0)


BASELINE_COLUMNS = (
    "a new rater is faulted",
    "the pool's mean is faulted",
    "skips its worst 30%: reaches",
    "poor judge: reaches",
    "poor judge: falls short",
    "good judge: reaches",
    "never rates low: floored",
)


def run(runs):
    studies = [(name, *study, runs * 3 // 5, 1) for name, study in TWO_POOLS.items()]
    studies.append(("20 and 3 raters, any of 6 judges", unequal(USUAL), False, runs // 4, 6))
    oriented = print_table(
        "Two pools",
        (
            "neutral: sides or leans",
            "neutral: tracks one better",
            "+0.7: found",
            "−0.7: found",
            "±0.7: tracks one better",
        ),
        ((name, orientation_rates(*study)) for name, *study in studies),
    )
    personas = print_table(
        "Six judges, two personas each",
        ("any false claim", "one real effect: found"),
        [("5 and 5 raters", persona_rates(Scenario(USUAL, r=0.3), runs * 3 // 5))],
    )
    baselines = print_table(
        "One pool",
        BASELINE_COLUMNS,
        ((name, baseline_rates(study, runs // 5)) for name, study in ONE_POOL.items()),
    )
    false = [
        *(rate for rates in oriented.values() for rate in rates[:2]),
        *(rates[0] for rates in personas.values()),
        *(rate for rates in baselines.values() for rate in rates[:4]),
    ]
    return max(false) <= MOST_FALSE
