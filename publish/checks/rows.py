"""Holds the tables to each other and to the spec, where no gate does."""

from collections.abc import Iterator

import pandas as pd
import pyarrow.parquet as pq

from venire._util.frames import row_dicts
from venire._util.text import abbreviate_list, pluralize
from venire.annotation.importing.append import choice_names
from venire.judges.parsing import read_scores
from venire.publish.checks import Findings, Unchecked
from venire.publish.reader import Release
from venire.study.assemble import exclusion_outcomes
from venire.study.comments import releasable
from venire.study.content_kind import content_kinds
from venire.study.item_versions import shown_now
from venire.study.judgment_status import current_judgments
from venire.study.study import Study
from venire.tables import CONTENT, make_table
from venire.tables.judgments import JUDGMENT_KEY, RESPONSES

_PARSED = ("ok", "unreadable")  # the text of a refusal, or of a reply that was cut short, never is


def check_rows(release: Release) -> Findings:
    study = release.study
    if misplaced := list(_misplaced_shards(release)):
        yield f"these files hold rows of another split: {abbreviate_list(misplaced)}"
    ratings = study.tables["ratings"]
    current = ratings[shown_now(study.spec, study.items, ratings).eq(ratings["shown"])]
    if not current["choice"].fillna("").equals(choice_names(study.spec, current).fillna("")):
        yield "the column choice of the ratings does not follow from their values"
    if len(releasable(study.spec, comments := study.tables["comments"])) < len(comments):
        yield "it holds free text that the spec does not release"
    shown = study.tables["background"].dropna(subset="answer")
    if shown["count"].lt(study.spec.annotation.min_group).any():
        yield "it shows a background answer that too few raters gave"
    stated, actual = map(_exclusions, (study.tables["outcomes"], exclusion_outcomes(study.spec)))
    if wrong := sorted({name for name, _, _ in stated ^ actual}):
        yield f"the spec and the outcomes differ on the exclusion of {abbreviate_list(wrong)}"
    yield from _check_judgments(study)


def _misplaced_shards(release: Release) -> Iterator[str]:
    for name in CONTENT:
        for split, paths in release.manifest.tables.get(name, {}).items():
            for path in paths:
                with pq.ParquetFile(release.folder / path) as file:
                    if set(file.read(["split"])["split"].to_pylist()) != {split}:
                        yield path


def _exclusions(outcomes: pd.DataFrame) -> set[tuple[str, str, str]]:
    rows = outcomes[outcomes["outcome"].isin(["item_excluded", "rater_excluded"])]
    return set(zip(rows["id"], rows["outcome"], rows["detail"], strict=True))


def _check_judgments(study: Study) -> Findings:
    rows = make_table("judgments", study.tables["judgments"])
    if unlisted := sorted(set(rows["judge"]) - set(study.spec.baselines)):
        yield f"these judges are not among the spec's baselines: {abbreviate_list(unlisted)}"
    if rows.duplicated(JUDGMENT_KEY).any():
        yield "a judgment stands twice"
    current = current_judgments(study.spec, study.tables, rows)
    # Only a probe has other views than its image.
    current = current[
        current["shown"].notna() & (current["view"].eq("image") | current["task"].eq("grounding"))
    ]
    if not rows["outcome"].isin(_PARSED).all():
        yield Unchecked("that the replies which are recorded as refused or cut short were so")
    if stale := len(rows) - len(current):
        yield f"the release does not hold the content of {pluralize(stale, 'judgment')}"
    records = row_dicts(current)
    contradicted = []
    for name, kind in content_kinds().items():
        own = [row for row in records if row["task"] in kind.table.tasks]
        reread = {task: read for one in kind.judge_tasks for task, read in one.rereads.items()}
        content = study.tables[name].set_index(kind.table.id).to_dict("index") if own else {}
        for row in own:
            read = reread.get(row["task"])
            if read is None:
                yield Unchecked(
                    f"whether the judgments of '{row['task']}' follow from their replies"
                )
                continue
            if row.get("parser"):
                yield Unchecked(f"how the replies of '{row['judge']}' were read: {row['parser']}")
                continue
            parsed = row["outcome"] in _PARSED and row["reply"]
            if not study.uses(2) and row["task"] == "ranking":  # it read fewer forms of scores
                parsed = parsed and read_scores(row["reply"], len(RESPONSES))
                parsed = parsed or (row["decoding"] == "constrained" and row["reply"])
            value = read(study.spec, content[row["item_id"]], row) if parsed else None
            if value != row["value"] or (value is None) == (row["outcome"] == "ok"):
                contradicted.append(f"{row['judge']} on {row['item_id']}")
    if contradicted:
        names = abbreviate_list(list(dict.fromkeys(contradicted)), 3)
        yield f"these judgments do not follow from their stored replies: {names}"
