"""The paper's tables, and its headline numbers."""

from collections.abc import Iterator
from dataclasses import replace

from venire.cards.paper.latex import Cell, LatexTable
from venire.study.study import Study
from venire.validation.agreement.of_study import study_agreement
from venire.validation.audits.alt_test import raters_tested
from venire.validation.audits.audit import Audit
from venire.validation.stats.estimates import Estimate, for_new_raters

_MOST_ROWS = 40  # that fit on a page
_BRACKETS = r"Brackets are 95\% confidence intervals over items; a dash is undefined."
_NEW_RATERS = "The interval for new raters also lets the raters vary."


def paper_tables(study: Study, audit: Audit | None) -> Iterator[LatexTable]:
    """A long one is split into several."""
    simulated = r"\textbf{The ratings are simulated.} " * study.simulated
    for table in (*_of_raters(study), *(_of_judges(audit) if audit else ())):
        for part, start in enumerate(range(0, len(table.rows), _MOST_ROWS), 1):
            yield replace(
                table,
                name=table.name + f"-{part}" * (part > 1),
                caption=f"{simulated}{table.caption} {_BRACKETS * (table.name != 'alt-test')}"
                if part == 1
                else f"{simulated}Continued.",
                rows=table.rows[start : start + _MOST_ROWS],
            )


def _wider(estimate: Estimate) -> Estimate | None:
    found = for_new_raters(estimate)
    return None if found.low is None else found


def _of_raters(study: Study) -> Iterator[LatexTable]:
    found = study_agreement(study)
    yield LatexTable(
        "agreement",
        rf"Inter-rater reliability: Krippendorff's $\alpha$, and the reliability of the pool's "
        f"mean. {_NEW_RATERS}",
        (
            "Question",
            "Pool",
            "Level",
            "Items",
            "Raters",
            r"$\alpha$",
            r"$\alpha$, new raters",
            "Mean's reliability",
        ),
        [
            (
                name,
                pool,
                own.level,
                own.items,
                own.raters,
                own.alpha,
                _wider(own.alpha),
                own.consensus,
            )
            for name, one in found.items()
            for pool, own in one.pools.items()
            if own.items
        ],
    )
    yield LatexTable(
        "pools",
        "Pools against each other: the correlation of their item means, the same disattenuated, "
        f"and the first pool's mean less the second's. {_NEW_RATERS}",
        ("Question", "Pools", "$r$", "Disattenuated $r$", "New raters", "Shift", "Order", "Level"),
        [
            (
                name,
                ", ".join(two.pools),
                two.r,
                two.r_corrected,
                _wider(two.r_corrected),
                two.shift,
                two.order,
                two.level,
            )
            for name, one in found.items()
            for two in one.between
            if two.items
        ],
    )


def _of_judges(audit: Audit) -> Iterator[LatexTable]:
    yield LatexTable(
        "leaderboard",
        "Judges against each pool: $r$ with its mean, or the raw agreement with a rater. A rank "
        "interval leaves open what the paired comparisons, with Holm's correction, do not settle.",
        ("Question", "Pool", "Judge", "Items", "Metric", "Score", "Rank"),
        [
            (board.question, board.pool, one.judge, one.items, board.metric, one.score, one.rank)
            for board in audit.leaderboards
            for one in board.standings
        ],
    )
    tested = [row for row in audit.leading("alt_test") if not row.extras["reason"]]
    epsilon = tested[0].extras["epsilon"] if tested else None
    yield LatexTable(
        "alt-test",
        rf"The alt-test at $\varepsilon = {epsilon}$. A judge passes at a winning rate of 0.5. "
        "Where the best constant answer passes too, a pass says little.",
        (
            "Question",
            "Pool",
            "Judge",
            "Raters tested",
            "Winning rate",
            "Advantage",
            "Constant's winning rate",
            "Its advantage",
        ),
        [
            (
                *(row.keys[key] for key in ("question", "pool", "judge")),
                raters_tested(row.extras),
                *(
                    row.extras[f"{whose}{key}"]
                    for whose in ("", "constant_")
                    for key in ("winning_rate", "advantage")
                ),
            )
            for row in tested
        ],
    )
    for name, table, caption, columns in _AUDIT_TABLES:
        rows = [row for row in audit.leading(table) if not row.key("by")]
        rows = [row for row in rows if any(row.figures[key].value is not None for key in columns)]
        keys = [key for key in (rows[0].keys if rows else ()) if key not in ("by", "label")]
        keys = [key for key in keys if key != "condition" or "question" not in keys]
        cells: list[list[Cell]] = [
            [*(row.keys[key] for key in keys), row.items, *(row.figures[key] for key in columns)]
            for row in rows
        ]
        yield LatexTable(
            name, caption, [*map(str.capitalize, keys), "Items", *columns.values()], cells
        )


_AUDIT_TABLES = (
    (
        "human-baseline",
        "baselines",
        "The human baseline: a left-out rater, and the judge in their place, against the "
        "other raters' mean.",
        {"r_rater": "$r$, rater", "r_judge": "$r$, judge", "r_gap": "Difference"},
    ),
    (
        "tilt",
        "tilt",
        "Which pool a judge is nearer (tilt), and follows by item (orientation): $+1$ is the "
        "first.",
        {"tilt": "Tilt", "orientation": "Orientation"},
    ),
    (
        "position",
        "position",
        "Position bias: how often a vote is the same in both orders, and the share for the "
        "first output.",
        {"position_consistency": "Consistency", "prefers_first": "Prefers the first"},
    ),
    (
        "grounding",
        "grounding",
        "Grounding: how much more often a verdict changes under an edit than under a control "
        "(VGS), and how often the true trace is told from the false one (GEDR).",
        {"vgs": "VGS", "gedr": "GEDR"},
    ),
    (
        "perception",
        "perception",
        "How often three responses are ranked rightly, beside a rule that sees no image.",
        {"accuracy": "Accuracy", "text_only": "Text alone"},
    ),
)


def headline_numbers(
    study: Study, audit: Audit | None
) -> Iterator[tuple[tuple[str, ...], Estimate | int]]:
    """Each with the words that name it."""
    for name in ("items", "probes", "triplets"):
        yield ("num", name), len(study.tables[name])
    yield ("num", "ratings"), len(study.ratings)
    for pool, raters in study.ratings.groupby("pool")["rater"].nunique().items():
        yield ("num", "raters", str(pool)), int(raters)
    for name, found in study_agreement(study).items():
        yield from ((("alpha", name, pool), own.alpha) for pool, own in found.pools.items())
        for two in found.between:
            yield ("corrected r", name, *two.pools), two.r_corrected
            yield ("shift", name, *two.pools), two.shift
    for board in audit.leaderboards if audit else ():
        yield from (
            (("score", board.question, board.pool, one.judge), one.score) for one in board.standings
        )
    for table, key in (("grounding", "vgs"), ("grounding", "gedr"), ("perception", "accuracy")):
        for row in audit.leading(table, by="") if audit else ():
            yield (key, row.keys["judge"], row.keys["condition"]), row.figures[key]
