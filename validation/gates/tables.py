"""Integrity gates on the tables: schema, completeness, split leakage and coverage."""

from collections.abc import Iterator

import pandas as pd

from venire._util.text import abbreviate_list, pluralize
from venire.specs.gates import Coverage
from venire.study.rating_status import with_rating_status
from venire.study.study import Study
from venire.tables import CONTENT, TableName
from venire.tables.schemas import schema_faults
from venire.validation.gates.gate_result import GateResult, decided, none_allowed, not_run
from venire.validation.stats.estimates import Estimate

ADD_RATINGS = "Collect ratings with `venire annotate host`, `push` or `import`, or `simulate` them."
_ANSWER_COLUMNS: dict[TableName, str] = {"ratings": "value", "norms": "mean"}


def schema(study: Study) -> GateResult:
    faults = [fault for name, frame in study.tables.items() for fault in schema_faults(name, frame)]
    faults = faults or list(_contradictions(study))
    return none_allowed(
        "schema",
        faults,
        clean="Every table fits its schema and the spec.",
        faulty=f"The tables are not sound: {abbreviate_list(faults, 3)}.",
        fix="Restore the tables from a copy. This gate cannot be waived.",
    )


def _contradictions(study: Study) -> Iterator[str]:
    spec = study.spec
    for name, column in _ANSWER_COLUMNS.items():
        answers = study.tables[name]
        excluded = set(spec.exclude.items)
        rightful = with_rating_status(spec, study.items, answers, excluded, study.uses(2))
        if wrong := int((rightful["status"] != answers["status"]).sum()):
            rows = pluralize(wrong, "row")
            yield f"{name}.status: {rows} with another status than the spec gives"
        counting = answers[answers["status"].eq("ok")]
        for question, settings in spec.questions.items():
            given = counting.loc[counting["question"].eq(question), column]
            on_offer = (
                given.isin(settings.names) if settings.compare else given.between(*settings.span)
            )
            if not on_offer.all():
                yield f"{name}.{column}: answers to '{question}' lie outside its scale"
    if study.ratings.duplicated(["item_id", "question", "pool", "rater"]).any():
        yield "ratings: a rater counts twice on one item"
    if len({*study.ratings["simulated"], *study.norms["simulated"]}) > 1:
        yield "ratings.simulated: simulated ratings count beside real ones"


def complete(study: Study) -> Iterator[GateResult]:
    """Every item of the spec has an image, and every pair has all its variants."""
    outcomes = study.tables["outcomes"]
    # Unreadable files are the `images` gate's, and a rejection in review is the author's choice.
    explained = outcomes["outcome"].isin(["unreadable", "rejected"])
    unbuilt = outcomes["id"][outcomes["stage"].eq("build") & ~explained]
    broken = list(_incomplete_groups(study))
    if unbuilt.empty and all(study.tables[name].empty for name in CONTENT):
        yield decided("complete", False, "Nothing is left.", "Exclude or reject fewer.")
        return
    faults = [f"{pluralize(len(unbuilt), 'entry', 'entries')} not built"] if len(unbuilt) else []
    faults += [f"{pluralize(len(broken), 'group')} without all variants"] if broken else []
    yield none_allowed(
        "complete",
        [*unbuilt, *broken],
        clean="All that the spec asks for is built, and no pair lacks a variant.",
        faulty=f"The study has {' and '.join(faults)}.",
        fix="Add what is missing and run `venire build`, or exclude the whole group in the spec.",
    )


def _incomplete_groups(study: Study) -> Iterator[str]:
    spec = study.spec
    declared = {source.name: source.variants for source in spec.images if not source.twins}
    declared |= {table.source: () for table in spec.items}
    for source, items in study.items.dropna(subset="variant").groupby("source"):
        default = spec.pairs.variants if spec.pairs else ()
        needed = {*declared.get(str(source), default), *items["variant"]}
        found = items.groupby("group_id")["variant"].nunique()
        yield from found.index[found < len(needed)]


def held(study: Study) -> Iterator[GateResult]:
    """Fails if a rated image was kept, although the spec now asks for another. Else no result."""
    outcomes = study.tables["outcomes"]
    ids = set(outcomes.loc[outcomes["stage"].eq("held"), "id"]) & set(study.items["item_id"])
    if ids:
        faulty = f"The spec has moved on from {pluralize(len(ids), 'rated image')}."
        fix = "Undo the edit, or list them under `replace:`; then build."
        yield none_allowed("held", ids, "", faulty, fix)


def splits(study: Study) -> Iterator[GateResult]:
    """No image lies in two splits, in any tables: a training triplet could leak a test probe."""
    if sum(len(study.tables[name]) for name in CONTENT) == len(study.items):
        return  # among items alone, the `duplicates` gate finds this
    uses = pd.concat(
        rows[["group_id", "split"]].assign(image=rows[column])
        for name, content in CONTENT.items()
        for rows in [study.tables[name]]
        for column in content.image_columns(rows) or (content.id,)
    ).reset_index(drop=True)
    spread = [uses.groupby(key)["split"].transform("nunique") > 1 for key in ("group_id", "image")]
    groups = sorted(set(uses.loc[spread[0] | spread[1], "group_id"]))
    yield none_allowed(
        "splits",
        groups,
        clean="No image, and no group, lies in two splits.",
        faulty=f"These groups have an image in two splits: {abbreviate_list(groups)}.",
        fix="Give copies of an image one group and one split, or exclude all but one.",
    )


def coverage(gate: Coverage, study: Study) -> Iterator[GateResult]:
    for name, pool in study.spec.pools.items():
        least = gate.min_ratings or pool.ratings_per_item or 2
        ratings = study.ratings[study.ratings["pool"].eq(name)]
        norms = study.norms[study.norms["pool"].eq(name)]
        if ratings.empty and norms.empty:
            why = f"The pool '{name}' has no ratings that count{_set_aside(study, name)}."
            yield not_run(f"coverage/{name}", why, ADD_RATINGS, gate.min)
            continue
        keys, required = ["item_id", "question"], list(study.spec.required_questions)
        every = (
            "every question"
            if len(required) == len(study.spec.questions)
            else "every required question"
        )
        counts = ratings.groupby(keys).size().add(norms.groupby(keys)["n"].sum(), fill_value=0)
        grid = counts.unstack().reindex(study.items["item_id"], columns=required)
        enough = grid.ge(least)
        covered = enough.all(axis=1)
        short = [str(question) for question in enough.columns[~enough.all()]]
        yield decided(
            f"coverage/{name}",
            bool(covered.mean() >= gate.min),
            f"{covered.sum():,} of {pluralize(len(covered), 'item')} have at least "
            f"{pluralize(least, 'rating')} on {every}"
            + (f"; short on {abbreviate_list(short)}{_set_aside(study, name)}." if short else "."),
            "Collect the missing ratings, or ask for fewer: {check: coverage, min_ratings: N}.",
            Estimate(float(covered.mean())),
            gate.min,
            covered.index[~covered],
        )


def _set_aside(study: Study, pool: str) -> str:
    ratings, norms = study.tables["ratings"], study.tables["norms"]
    counts = ratings.loc[ratings["pool"].eq(pool), "status"].value_counts()
    counts = counts.add(norms[norms["pool"].eq(pool)].groupby("status")["n"].sum(), fill_value=0)
    others = counts.drop("ok", errors="ignore").sort_index()
    reasons = [f"{number:,.0f} {str(why).replace('_', ' ')}" for why, number in others.items()]
    return f" (not counted: {', '.join(reasons)})" if reasons else ""
