"""Works out a table's shape where that is plain, and asks for it where it is not."""

import re
import shlex

import numpy as np

from venire._util.errors import InputError
from venire._util.text import abbreviate_list
from venire.readers.ratings.answers import rough_numbers
from venire.readers.ratings.columns import (
    Roles,
    assumed,
    by_other_name,
    flags,
    listing,
    matching,
    required,
)
from venire.readers.ratings.layout import Layout, Shape
from venire.readers.ratings.rating_file import coded, in_use
from venire.readers.ratings.survey_exports import (
    is_metadata,
    is_survey,
    respondent_column,
    split_header,
)
from venire.readers.ratings.wide import RATER_HEADER, ValueColumn, wide_columns
from venire.readers.table import Table, header_key

_ID_HEADER = re.compile(
    r"(subject|unit|case|user|person|judge|observer)?(id|nr|name)?|no\.|column1|unnamed:0"
)


def plan(table: Table, layout: Layout, roles: Roles) -> tuple[Shape, Roles, list[ValueColumn]]:
    """The shape, the id columns and the columns of answers."""
    shape = layout.shape or _evident_shape(table, layout, roles)
    if shape == "long":
        return shape, *_long(table, layout, roles)
    in_headers = {"raters": "rater", "items": "item", "counts": "rater"}[shape]
    if getattr(layout, in_headers):
        raise InputError(
            f"With --shape {shape}, no column names the {in_headers}.",
            table.name,
            f"Leave out --{in_headers}, or --shape if there is a row for each rating.",
        )
    found = roles
    roles = Roles({r: h for r, h in roles.headers.items() if r != in_headers}, roles.notes)
    chosen = {header for name in layout.values if (header := table.column(name))}
    free = [header for header in table.cells.columns if header not in roles.taken | chosen]
    if shape == "items" and "rater" not in roles.headers:
        if header := respondent_column(table) or _rater_column(table, free):
            roles = roles.plus("rater", header, assumed(table, header, "rater"))
    elif shape != "items" and "item" not in roles.headers:
        if header := _item_column(table, roles, free):
            roles = roles.plus("item", header, assumed(table, header, "item"))
        elif {"question", "pool"} & set(roles.headers):
            raise _unclear(table, roles, "No column names the items.")
        else:
            note = f"{table.name}: no column names the items, so each row is one, counted from 1."
            roles = Roles(roles.headers, (*roles.notes, note))
    columns, notes = wide_columns(table, layout, shape, roles.taken)
    if not layout.values:
        asked = [header for header in free if header not in roles.taken and not is_metadata(header)]
        guessed = layout.shape is None and shape == "items" and columns[0].question is None
        if len(columns) < 2 or (guessed and 2 * len(columns) <= len(asked)):
            raise _unclear(table, found, "Too few columns look like ratings. --value names them.")
    return shape, Roles(roles.headers, (*roles.notes, *notes)), columns


def question_of(table: Table, layout: Layout) -> str:
    """The question of a file that does not name it."""
    if layout.question_name is None and len(layout.questions) > 1:
        raise InputError(
            f"The file does not say which question it answers. {listing(table)}",
            table.name,
            f"Add --question-name with one of {abbreviate_list(layout.questions, 20)}, "
            "or name the column of questions with --question.",
        )
    return layout.question_name or next(iter(layout.questions), "value")


def _evident_shape(table: Table, layout: Layout, roles: Roles) -> Shape:
    free = [header for header in table.cells.columns if header not in roles.taken]
    named = [header for name in layout.values for header in matching(table, name, roles.taken)]
    if "rater" not in roles.headers and not table.column("value"):
        questions = layout.questions if named else layout.values or layout.questions
        stems = [(split_header(header, questions) or (header,))[0] for header in named or free]
        if len({stem for stem in stems if RATER_HEADER.fullmatch(header_key(stem))}) > 1:
            return "raters"
    if "item" not in roles.headers and not table.column("value"):
        questions = layout.questions if named else layout.values or layout.questions
        joined = sum(split_header(header, questions) is not None for header in free)
        survey = is_survey(table) and not by_other_name(table, "value", roles.taken)
        if joined > 1 or (survey and not any(map(table.column, layout.values))):
            return "items"
    return "long"


def _long(table: Table, layout: Layout, roles: Roles) -> tuple[Roles, list[ValueColumn]]:
    if "item" not in roles.headers:
        raise _unclear(table, roles, "No column names the items.")
    columns = []
    for name in layout.values:
        if header := table.column(name):
            columns.append(ValueColumn(header, question=name))
        else:
            headers = matching(table, name, roles.taken) or [required(table, name, "value")]
            columns += [ValueColumn(header, question=header) for header in headers]
    columns = list({column.header: column for column in columns}.values())
    if not columns and not ("question" in roles.headers and table.column("value")):
        found = {name: table.column(name) for name in layout.questions}
        columns = [
            ValueColumn(h, question=q) for q, h in found.items() if h and h not in roles.taken
        ]
    if not columns and (header := table.column("value")):
        columns = [ValueColumn(header)]
    usual = None if columns else by_other_name(table, "value", roles.taken)
    alone = len(table.cells.columns) == len(roles.taken) + 1
    # Beside other columns, a `label` may be the gold one, and a `response` a model's.
    if usual and "rater" in roles.headers and (alone or header_key(usual) in ("rating", "score")):
        columns = [ValueColumn(usual, question=None if layout.questions else usual)]
        roles = Roles(roles.headers, (*roles.notes, assumed(table, usual, "value")))
    if not columns:
        raise _unclear(table, roles, "It is not clear which columns hold the ratings.")
    if len(columns) == 1:
        known = header_key(columns[0].header) in map(header_key, layout.questions)
        if layout.question_name or (layout.questions and not known):
            columns = [ValueColumn(columns[0].header)]
    if "question" in roles.headers and not layout.question and _is_prompt(table, roles, columns):
        note = f"{table.name}: did not split by the column 'question'. --question does that."
        roles = Roles(
            {r: h for r, h in roles.headers.items() if r != "question"}, (*roles.notes, note)
        )
    if "rater" not in roles.headers:
        note = f"{table.name}: no column names the raters, so they are unknown. --rater names it."
        if len(columns) > 1:
            note += " If each --value is a rater, add --shape raters."
        roles = Roles(roles.headers, (*roles.notes, note))
    return roles, columns


def _is_prompt(table: Table, roles: Roles, columns: list[ValueColumn]) -> bool:
    """Whether a column named `question` is the item's own text, not the name of a scale."""
    question = roles.headers["question"][0]
    if len(columns) > 1:
        return True
    texts = in_use(coded(table.cells, question))
    sentences = len(texts) > 1 and all(" " in text for text in texts)
    if len(texts) <= 20 and not (sentences and header_key(columns[0].header) != "value"):
        return False
    by_item = table.cells.groupby(list(roles.headers["item"]), observed=True)[question]
    return bool(by_item.nunique().max() == 1)


def _item_column(table: Table, roles: Roles, free: list[str]) -> str | None:
    """The first column, unless it holds answers. Then any column in words that names each row."""
    others = [h for role in ("question", "pool") for h in roles.headers.get(role, ())]
    candidates = [header for header in free if not RATER_HEADER.fullmatch(header_key(header))]
    for header in candidates:
        named = _ID_HEADER.fullmatch(header_key(header))
        if header == free[0] and named:
            return header
        likely = header == free[0] or named or _in_words(table, header)
        if likely and not table.cells.duplicated([header, *others]).any():
            return header
    if candidates and candidates[0] == free[0] and not _like_the_rest(table, free[0], free):
        return free[0]
    return None


def _rater_column(table: Table, free: list[str]) -> str | None:
    """A first column that names each row, by its header or by being unlike the answers."""
    if not free or (is_survey(table) and is_metadata(free[0])):
        return None
    first = free[0]
    labels = _in_words(table, first) and not _like_the_rest(table, first, free)
    if (labels and table.cells[first].is_unique) or _ID_HEADER.fullmatch(header_key(first)):
        return first
    return None


def _in_words(table: Table, header: str) -> bool:
    return bool(np.isnan(rough_numbers(in_use(coded(table.cells, header)))).all())


def _like_the_rest(table: Table, header: str, free: list[str]) -> bool:
    """Whether most of a column's cells also occur in the columns beside it."""
    rest = {text for h in free[:30] if h != header for text in in_use(coded(table.cells, h))}
    return bool(table.cells[header].isin(rest).mean() > 0.5)


def _unclear(table: Table, roles: Roles, what: str) -> InputError:
    free = [header for header in table.cells.columns if header not in roles.taken]
    first = shlex.quote(free[0]) if free else "COLUMN"
    item = "" if "item" in roles.headers else f" --item {first}"
    ids = "".join(f"--{role} COLUMN " for role in ("item", "rater") if role not in roles.headers)
    known = {"item", "rater"} <= set(roles.headers)
    values = flags("value", free) if known and free else "--value COLUMN"
    options = [f"a row for each rating, or a column for each question: {ids}{values}"]
    if "rater" not in roles.headers:
        options.append(f"a column for each rater: --shape raters{item}")
        options.append(f"a column for each answer, holding counts: --shape counts{item}")
    if "item" not in roles.headers:
        options.append("a row for each rater and a column for each item: --shape items")
    return InputError(
        f"{what} {listing(table)}",
        table.name,
        "Say what the file has:" + "".join(f"\n    {option}" for option in options),
    )
