"""Raters' answers about themselves, from a rating file or from a file of their own."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

import pandas as pd

from venire._util.errors import InputError
from venire._util.text import abbreviate_list, comparable
from venire.annotation.importing.matching import Problems
from venire.readers.columns import BACKGROUND_ROLE, map_rating_columns
from venire.readers.inputs import LoadedInput
from venire.readers.options import RatingOptions
from venire.readers.ratings.answers import is_missing
from venire.readers.ratings.rating_file import RatingFile, combine
from venire.readers.ratings.survey_exports import respondent_column
from venire.readers.ratings.wide_columns import ABOUT_THE_RATER
from venire.readers.summary import quoted
from venire.readers.table.cells import constant
from venire.readers.table.table import header_key
from venire.specs.annotation import RaterQuestion
from venire.specs.spec import Spec
from venire.study.background import record_background
from venire.workspace.pseudonyms import Person, normalize_rater_id, pseudonyms
from venire.workspace.store import Workspace

_USUAL = {*ABOUT_THE_RATER, "nationality", "ethnicity", "education", "occupation", "nativelanguage"}
_WITHHELD = ("CONSENT_REVOKED", "DATA_EXPIRED")  # as Prolific writes it


def background_in(
    spec: Spec, rows: pd.DataFrame, problems: Problems
) -> dict[Person, dict[str, str]]:
    """From rows with a pool and a rater. A fault is added to `problems`."""
    found = defaultdict[Person, dict[str, str]](dict)
    for name, question in spec.annotation.background.items() if "rater" in rows else ():
        if (column := BACKGROUND_ROLE + name) not in rows:
            continue
        given = rows[["pool", "rater", column]].astype("str").dropna().drop_duplicates()
        answers = problems.resolve(given[[column]], partial(_answer, name, question)).dropna()
        stated = given.assign(**{column: answers}).dropna()
        for label, pool, who, answer in stated.itertuples(name=None):
            first = found[pool, normalize_rater_id(who)].setdefault(name, answer)
            if comparable(first) != comparable(answer):
                what = f"The rater '{who}' has more than one answer to '{name}'."
                problems.add(pd.Index([label]), what, "Correct it, or leave it out with --ignore.")
    return found


def _answer(name: str, question: RaterQuestion, given: str) -> str | None:
    labels = (entry for own in question.labels.values() for entry in own.items())
    known = {comparable(text): choice for choice, text in labels}
    known |= {comparable(choice): choice for choice in question.choices}
    given = " ".join(given.split())
    for spelling in (given, given.removesuffix(".0")):
        if choice := known.get(comparable(spelling)):
            return choice
    if not given or is_missing(given) or given in _WITHHELD:
        return None
    if question.choices:
        what = f"'{given}' is no answer to '{name}', which takes {', '.join(question.choices)}."
        raise InputError(what, fix="Correct it, or add it to the choices or their `labels`.")
    return given


def import_background(
    spec: Spec, workspace: Workspace, loaded: Sequence[LoadedInput], options: RatingOptions
) -> tuple[int, dict[str, int], tuple[str, ...]]:
    """Returns how many raters' answers were stored, the rows that were set aside, and notes."""
    parsed = combine([_read_background(one, options) for one in loaded])
    pools, problems = defaultdict(list), Problems(parsed)
    for pool, who in pseudonyms(workspace):
        pools[who].append(pool)

    def pool_of(named: str, who: str) -> str | None:
        found = [
            p for p in pools[normalize_rater_id(who)] if header_key(named) in ("", header_key(p))
        ]
        if len(found) > 1:
            raise InputError(f"Several pools have a rater '{who}'.", fix="Pass --pool-name.")
        return next(iter(found), None)

    rows = parsed.rows.assign(pool=problems.resolve(parsed.rows[["pool", "rater"]], pool_of))
    answers = background_in(spec, rows.dropna(subset="pool"), problems)
    problems.raise_any()
    record_background(workspace, answers)
    set_aside = Counter(parsed.set_aside) + Counter(
        {"unknown rater": int(rows["pool"].isna().sum())}
    )
    return len(answers), dict(set_aside), parsed.notes


def _read_background(loaded: LoadedInput, options: RatingOptions) -> RatingFile:
    """A table with a row for each rater, such as a panel's export."""
    table = loaded.selection(options)[0].table
    columns = map_rating_columns(table, options)
    if "rater" not in columns and (header := respondent_column(table)):
        columns.assume("rater", header)
    if "rater" not in columns:
        raise InputError(
            f"No column names the raters. {columns.listing}", table.name, "Pass --rater."
        )
    roles = [role for role in columns.headers if role.startswith(BACKGROUND_ROLE)]
    if not roles:
        what = (
            f"No column is named like a question under `annotation.background`. {columns.listing}"
        )
        raise InputError(what, table.name, "List there the columns that the card is to count.")
    texts = {
        role: one for role, one in columns.texts().items() if role in ("rater", "pool", *roles)
    }
    rows = pd.DataFrame(texts)
    if (pool := loaded.pool or options.pool_name) or "pool" not in rows:
        rows["pool"] = constant(pool or "", len(rows))
    if unread := columns.free:
        columns.note(f"did not read {abbreviate_list(unread, 20)}.")
    notes = (*table.notes, *columns.notes)
    return RatingFile(
        rows, dict(table.set_aside), notes, lambda row: table.where(table.cells.index[row])
    )


def notes_on_unread_background(
    loaded: Sequence[LoadedInput], options: RatingOptions, parsed: RatingFile
) -> Iterator[str]:
    used = {name for names in parsed.sources.values() for name in names}
    for one in loaded if not parsed.rows.get("label_studio", pd.Series([True])).all() else ():
        headers = one.selection(options)[0].table.cells.columns
        if unread := [h for h in headers if header_key(h) in _USUAL and quoted(h)[0] not in used]:
            yield (
                f"{one.name}: did not keep {abbreviate_list(unread, 20)}. For counts on the card, "
                "list such columns under `annotation.background`, and import the file again."
            )
