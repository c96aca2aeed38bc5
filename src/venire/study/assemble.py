"""From a spec and its workspace to the study that would be released."""

from collections import Counter
from collections.abc import Iterable, Mapping

import pandas as pd

from venire._util.errors import InputError, did_you_mean
from venire.specs.loader import SpecFile
from venire.specs.spec import MAIN_ROUND, SIMULATED_ROUND, Exclusions, Spec, is_simulated
from venire.study.background import background_counts
from venire.study.base_release import base_release_of, spec_with_base
from venire.study.build_state import check_built
from venire.study.comments import split_comments
from venire.study.consent import consent_outcomes
from venire.study.judgment_status import current_judgments
from venire.study.rating_status import mark_stale, with_rating_status
from venire.study.study import Study
from venire.tables import CONTENT, SCHEMAS, Outcome, TableName, make_table, outcomes_table
from venire.workspace.erased import ERASED_NOTE, ErasedIds, erased_but_known
from venire.workspace.opaque_ids import OPAQUE_ID, OpaqueIds
from venire.workspace.pseudonyms import pseudonyms
from venire.workspace.records.annotation import ERASED, OPAQUE_ID_KEY, OTHER_PSEUDONYMS, WITHDRAWALS
from venire.workspace.records.building import BUILT_GROUPS, HUB_COMMITS
from venire.workspace.store import Workspace


def assemble_study(file: SpecFile, workspace: Workspace, *, as_last_built: bool = False) -> Study:
    """Resolve the spec, apply its exclusions, and give each rating its status.

    Its `measures` table is empty: `with_measures` fills it.

    Args:
        as_last_built: Take the stored content, even if the spec now asks for other.
    """
    if not as_last_built:
        check_built(file, workspace)
    ratings, norms = workspace.table("ratings"), workspace.table("norms")
    base = base_release_of(file.spec, workspace)
    left_out = _excluded_items(file, workspace, base.exclude.get("items", {}))
    withdrawn = base.exclude.get("withdrawn", {}) | withdrawals(file, workspace)
    # Whoever withdrew is excluded too, so that no more is asked of them.
    own = Exclusions(items=left_out, raters=named_raters(file, "raters", workspace) | withdrawn)
    rounds = file.spec.rounds or _default_rounds(ratings, norms)
    changes = {"rounds": rounds, "exclude": own, **_pinned_sources(file.spec, workspace)}
    spec = spec_with_base(file.spec.model_copy(update=changes), workspace)
    # Sorted, because the order in which an author lists people could tell who they are.
    by_rater = {"raters": spec.exclude.raters, "withdrawn": withdrawn}
    exclude = spec.exclude.model_copy(
        update={key: dict(sorted(named.items())) for key, named in by_rater.items()}
    )
    spec, excluded = spec.model_copy(update={"exclude": exclude}), set(exclude.items)
    if not any(is_simulated(name) for name in rounds):
        ratings = ratings[~ratings["simulated"]]
    taken_back = ratings["rater"].isin(list(withdrawn))
    erased = Counter({alias: one.ratings for alias, one in workspace.records(ERASED).items()})
    exclusions = exclusion_outcomes(spec, erased | Counter(ratings.loc[taken_back, "rater"]))
    ratings = ratings[~taken_back]

    tables = {}
    for name, content in CONTENT.items():
        rows = workspace.table(name)
        tables[name] = rows[~rows[content.id].isin(excluded)].reset_index(drop=True)
    outcomes = with_opaque_sources(workspace.table("outcomes"), workspace)
    outcomes = outcomes[outcomes["stage"].ne("build") | ~outcomes["id"].isin(excluded)]
    for name, answers in (("ratings", ratings), ("norms", norms)):
        if excluded or not answers["item_id"].isin(tables["items"]["item_id"]).all():
            answers = mark_stale(spec, workspace.table("items"), answers)
        tables[name] = _in_order(with_rating_status(spec, tables["items"], answers, excluded))
    tables["ratings"], comments = split_comments(_with_values_of_choices(spec, tables["ratings"]))
    tables |= {
        "comments": comments,
        "background": background_counts(spec, tables["ratings"], workspace),
        "measures": make_table("measures", []),
        "outcomes": pd.concat(
            [outcomes, exclusions, consent_outcomes(ratings, workspace)], ignore_index=True
        ),
        "judgments": _baselines(file, tables, workspace),
    }
    return Study(spec, tables)


def withdrawals(file: SpecFile, workspace: Workspace) -> dict[str, str]:
    """By pseudonym, the note on each rater who withdrew here or in a copy that was merged."""
    back = dict.fromkeys(erased_but_known(workspace), ERASED_NOTE)
    return back | workspace.records(WITHDRAWALS) | named_raters(file, "withdrawn", workspace)


def with_opaque_sources(outcomes: pd.DataFrame, workspace: Workspace) -> pd.DataFrame:
    """An import's id is a hash of its files' names, which may be raters', so it is keyed."""
    imported = outcomes["stage"].eq("annotate")
    if workspace.single(OPAQUE_ID_KEY) is None or not imported.any():
        return outcomes
    opaque_id, own = OpaqueIds(workspace), outcomes[imported]
    ids = [opaque_source(one, opaque_id) for one in own["id"]]
    own = own.assign(id=pd.Series(ids, own.index, "str")).sort_values(["id", "outcome"])
    return pd.concat([outcomes[~imported], own], ignore_index=True)


def opaque_source(source: str, opaque_id: OpaqueIds) -> str:
    return source if OPAQUE_ID.fullmatch(source) else opaque_id("import", source)


def _baselines(
    file: SpecFile, tables: dict[TableName, pd.DataFrame], workspace: Workspace
) -> pd.DataFrame:
    """The judgments that the spec wants released, in an order that no run can change."""
    if not file.spec.baselines:
        return make_table("judgments", [])
    stored = workspace.table("judgments")
    rows = current_judgments(file.spec, tables, stored[stored["judge"].isin(file.spec.baselines)])
    return rows.sort_values(
        [c for c in SCHEMAS["judgments"].columns if c in rows], ignore_index=True
    )


def _pinned_sources(spec: Spec, workspace: Workspace) -> dict[str, object]:
    """The spec's datasets from the Hub, each with the commit that was fetched."""
    commits = workspace.records(HUB_COMMITS)
    changes: dict[str, object] = {
        key: tuple(
            source.model_copy(update={"hub": source.hub and source.hub.pinned(commits)})
            for source in getattr(spec, key)
        )
        for key in ("images", "items", "ratings")
    }
    if spec.triplets and (written := spec.triplets.written) and written.hub:
        pinned = written.model_copy(update={"hub": written.hub.pinned(commits)})
        changes["triplets"] = spec.triplets.model_copy(update={"written": pinned})
    if spec.probes and (dataset := spec.probes.dataset) and dataset.hub:
        fixed = dataset.model_copy(update={"hub": dataset.hub.pinned(commits)})
        changes["probes"] = spec.probes.model_copy(update={"dataset": fixed})
    return changes


def _default_rounds(ratings: pd.DataFrame, norms: pd.DataFrame) -> tuple[str, ...]:
    only_simulated = len(ratings) and ratings["simulated"].all() and norms.empty
    return (SIMULATED_ROUND,) if only_simulated else (MAIN_ROUND,)


def _excluded_items(file: SpecFile, workspace: Workspace, gone: Iterable[str]) -> dict[str, str]:
    """By item id, where the spec may also name groups."""
    named = file.spec.exclude.items
    groups = workspace.single(BUILT_GROUPS) or {}
    known = {*groups, *groups.values(), *gone}
    for name in named.keys() - known:
        where, fix = file.where("exclude", "items", name), did_you_mean(name, sorted(known))
        raise InputError(f"Unknown item or group '{name}'.", where, fix)
    reasons = {item: named.get(item) or named.get(group) for item, group in groups.items()}
    return {item: reason for item, reason in reasons.items() if reason}


def named_raters(file: SpecFile, key: str, workspace: Workspace) -> dict[str, str]:
    """A key of `exclude` by pseudonym, where the spec may also use the id of a rating file."""
    people = pseudonyms(workspace)
    known = set(workspace.table("ratings")["rater"]) | set(people.values())
    others, erased, excluded = workspace.records(OTHER_PSEUDONYMS), ErasedIds(workspace), {}
    for name, reason in getattr(file.spec.exclude, key).items():
        matches = [alias for (_, who), alias in people.items() if who.casefold() == name.casefold()]
        matches = matches or erased.pseudonyms(name)
        matches = [name] if name in known else [others[name]] if name in others else matches
        where = file.where("exclude", key, name)
        if not matches:
            fix = did_you_mean(name, sorted(known | {who for _, who in people}))
            raise InputError(f"Unknown rater '{name}'.", where, fix)
        if len(matches) > 1:
            fix = f"Use the pseudonym: {' or '.join(sorted(matches))}."
            raise InputError(f"Several pools have a rater '{name}'.", where, fix)
        excluded[matches[0]] = reason
    return excluded


def exclusion_outcomes(spec: Spec, withdrawn: Mapping[str, int] | None = None) -> pd.DataFrame:
    """`withdrawn` counts, by rater, the answers that were taken back."""
    kinds = {"item_excluded": spec.exclude.items, "rater_excluded": spec.exclude.raters}
    outcomes = [
        Outcome("exclude", name, kind, reason)
        for kind, reasons in kinds.items()
        for name, reason in reasons.items()
    ]
    for rater, count in sorted((withdrawn or {}).items()):
        outcomes.append(Outcome("exclude", rater, "ratings_withdrawn", count=count))
    return outcomes_table(outcomes)


def _with_values_of_choices(spec: Spec, ratings: pd.DataFrame) -> pd.DataFrame:
    """Take each value from the name that the rater chose.

    A value is a position among the choices at the time of the import. If they had been edited
    since the task went out, it is wrong once that edit is undone.
    """
    values = ratings["value"].copy()
    for name, question in spec.questions.items():
        if question.choices:
            asked = ratings["question"].eq(name) & ratings["status"].ne("stale")
            positions = {choice: value for value, choice in question.names.items()}
            values.update(ratings.loc[asked, "choice"].map(positions).astype(float))
    return ratings.assign(value=values)


def _in_order(answers: pd.DataFrame) -> pd.DataFrame:
    """The same rows in the same order, whichever file was imported first."""
    keys = ["item_id", "question", "pool", "round", "rater", "role", "shown", "status", "value"]
    answers = answers.drop(columns=["submitted", "sheet_task", "declared"], errors="ignore")
    return answers.sort_values([key for key in keys if key in answers], ignore_index=True)
