"""Items from the spec's `items`: every row of its tables, or an error naming the faulty ones."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from venire._util.errors import InputError, combine_errors
from venire._util.hashing import fingerprint
from venire._util.text import comparable, join_words
from venire.builders.build_result import Row
from venire.builders.items.comparisons import draw_comparisons
from venire.builders.source_images import fetched_image, load_images, local_image
from venire.providers.hub.datasets import fetch_rows
from venire.readers.item_rows import ItemRows, item_rows, read_item_file, usual_names
from venire.specs.base import Mistake, check_split
from venire.specs.items import ItemTable
from venire.specs.loader import SpecFile
from venire.specs.questions import FROM_ITEM
from venire.specs.spec import Spec
from venire.study.item_parts import is_comparison, shown_content
from venire.study.item_versions import PROMPT
from venire.tables.items import IMAGE_COLUMNS, MODEL_COLUMNS, OUTPUT_COLUMNS
from venire.workspace.records.building import SourceImage
from venire.workspace.store import Workspace

Load = Callable[[str], bytes]
_OUTPUTS = [name for own in OUTPUT_COLUMNS.values() for name in own]
_NUMBERED = (
    "{} has no column `id`, so its items are numbered from 0. Moving a row makes ratings stale."
)
_RENAME = "If the file has other names for them, give those, like `columns: {prompt: question}`."


@dataclass(frozen=True)
class TableItems:
    rows: list[Row]  # of the items table
    notes: list[str]


def table_items(file: SpecFile, workspace: Workspace, *, store_images: bool) -> TableItems:
    """The rows of all tables. `store_images` writes their images to the workspace."""
    found = TableItems([], [])
    for index, table in enumerate(file.spec.items):
        listed = isinstance(file.document.data["items"], list)
        where = file.where("items", index) if listed else file.where("items")
        source, load = _read(file, table, workspace, where)
        cells = _used_columns(source.cells)
        _check_columns(file.spec, table, cells, source.where(0))
        names = cells.filter(IMAGE_COLUMNS).to_numpy().ravel()
        images = load_images(names, load, workspace, store_images)
        if problems := sorted(_problems(table, cells, images, source.where), key=lambda p: p[0]):
            errors = [InputError(what, source.where(row), fix) for row, what, fix in problems]
            raise combine_errors(errors, "No item was built")
        rows = [_row(n, own, images) for n, own in enumerate(cells.to_dict("records"))]
        if table.comparisons:
            rows, note = draw_comparisons(rows, table.comparisons, file.spec.seed, workspace, where)
            found.notes.append(note)
        elif "id" not in cells:
            found.notes.append(_NUMBERED.format(table.file or "The dataset"))
        found.rows.extend(_finished(file.spec, table, row) for row in rows)
        found.notes.extend(source.notes)
    return found


def _read(
    file: SpecFile, table: ItemTable, workspace: Workspace, where: str
) -> tuple[ItemRows, Load]:
    wordings = [PROMPT + language for language in file.spec.languages] * _asks_from_item(file.spec)
    if table.hub:
        repo, named = table.hub.repo, [own.split(".")[0] for own in table.columns.values() if own]
        usual = [name for own in usual_names(table.columns, wordings).values() for name in own]
        rows = fetch_rows(table.hub, named, workspace, where, usual).rows
        source = item_rows(rows, table.columns, wordings, repo, lambda n: f"{repo}, row {n}")
        return source, partial(fetched_image, workspace)
    if not table.file:
        raise InputError("Where are these items?", where, "Give either `file` or `hub`.")
    path = file.resolve(table.file)
    source = read_item_file(path, table.columns, wordings, table.sheet, table.encoding)
    return source, lambda cell: source.embedded.get(cell) or local_image(path.parent, cell)


def _asks_from_item(spec: Spec) -> bool:
    return any(question.text == FROM_ITEM for question in spec.questions.values())


def _used_columns(cells: pd.DataFrame) -> pd.DataFrame:
    """Without the empty columns. If every output is empty, they stay, for each row to be named."""
    filled = cells.loc[:, cells.ne("").any()]
    return filled if len(filled.filter(_OUTPUTS).columns) else filled.join(cells.filter(_OUTPUTS))


def _check_columns(spec: Spec, table: ItemTable, cells: pd.DataFrame, where: str) -> None:
    has = {side: any(name in cells for name in own) for side, own in OUTPUT_COLUMNS.items()}
    pairs = [(f"{stem}_a", f"{stem}_b") for stem in ("response", "image", "model")]
    what, fix = "", _RENAME
    if "prompt" not in cells and "image" not in cells:
        what = "The items have no input: no column is called `prompt` or `image`."
    elif half := [pair for pair in pairs if (pair[0] in cells) != (pair[1] in cells)]:
        what = f"A comparison needs both {join_words(half[0])}."
    elif has[""] and has["a"]:
        what = "The rows hold both one output to score and two to compare."
        fix = "Leave one kind out, like `columns: {response: null}`."
    elif table.comparisons and not (has[""] and "model" in cells):
        what = (
            "To draw comparisons, each row needs a `model`, and a `response` or `response_image`."
        )
    elif spec.vote_questions and not (has["a"] or table.comparisons):
        what = f"'{spec.vote_questions[0]}' compares two outputs, and these rows do not have two."
        fix = "Name them under `columns`, as `response_a` and `response_b`, or `image_a` and "
        fix += "`image_b`. If each row is one model's output, add `comparisons: 200` to draw pairs."
    if what:
        raise InputError(what, where.rpartition(", ")[0], fix)


def _problems(
    table: ItemTable,
    cells: pd.DataFrame,
    images: dict[str, SourceImage | str],
    where: Callable[[int], str],
) -> Iterator[tuple[int, str, str]]:
    """A row's position, what is wrong with it, and the fix."""
    empty = cells.eq("")
    for row in cells.index[empty.filter(["prompt", "image"]).all(axis=1)]:
        yield row, "The row has no prompt and no image.", "Give it one, or remove the row."
    for name in cells.filter(["id", *_OUTPUTS, *MODEL_COLUMNS]).columns:
        marker = " If the model said nothing, write so, like (no response)." * ("response" in name)
        for row in cells.index[empty[name]]:
            yield row, f"The row has no `{name}`.", f"Fill it in, or remove the row.{marker}"
    for name in cells.filter(IMAGE_COLUMNS).columns:
        for row, cell in enumerate(cells[name]):
            if isinstance(why := images.get(cell), str):
                fix = "Correct it, or remove the row. A path is relative to the table."
                yield row, f"The `{name}` '{cell[:80]}' cannot be used. {why}", fix
    for row, split in enumerate(cells.get("split", ())):
        try:
            check_split(split or "test")
        except Mistake as mistake:
            yield row, mistake.what, mistake.fix
    if table.comparisons:
        key, what = cells.filter(["prompt", "image", "model"]), "This model has answered this input"
        fix = "Keep one of its outputs, or give each a model name of its own."
        yield from _unlike_their_input(cells, where)
    else:
        key = cells.filter(["id"])
        what = "The id '{}' stands"
        fix = "Give each row an id of its own."
    first: dict[tuple[str, ...], int] = {}
    for row, values in enumerate(key.itertuples(index=False, name=None)):
        if any(values) and first.setdefault(values, row) != row:
            yield row, f"{what.format(values[0])} already, in {where(first[values])}.", fix


def _unlike_their_input(
    cells: pd.DataFrame, where: Callable[[int], str]
) -> Iterator[tuple[int, str, str]]:
    """A comparison has one group, category and split, so both of its rows must."""
    inputs = [cells[name] for name in cells.filter(["prompt", "image"])]
    first = cells.index.to_series().groupby(inputs).transform("first").to_numpy()
    for name in cells.filter(["group", "category", "split"]).columns:
        for row in cells.index[cells[name].to_numpy() != cells[name].to_numpy()[first]]:
            what = (
                f"Its `{name}` differs from that of {where(first[row])}, which has the same input."
            )
            yield row, what, f"Make them equal, or leave it out with `columns: {{{name}: null}}`."


def _row(position: int, cells: dict[Any, str], images: dict[str, SourceImage | str]) -> Row:
    row = {name: cell for name, cell in cells.items() if cell}
    for name in IMAGE_COLUMNS:
        if isinstance(image := images.get(row.get(name, "")), SourceImage):
            row |= {name: image.image} | ({"pixels": image.group} if name == "image" else {})
    # Rows on one image, or else one prompt, are one group, so that no split leaks it.
    group = row.get("pixels") or f"prompt-{fingerprint(comparable(row['prompt']))[:12]}"
    row["item_id"], row["group_id"] = row.pop("id", str(position)), row.pop("group", group)
    return row


def _finished(spec: Spec, table: ItemTable, row: Row) -> Row:
    row.pop("pixels", None)
    if _asks_from_item(spec):
        wordings = [PROMPT + language for language in spec.languages]
        if "prompt" in row and not row.keys() & wordings:
            alone = shown_content(row).keys() == {"image", "prompt"}
            row |= dict.fromkeys(wordings, row.pop("prompt") if alone else row["prompt"])
        if lacking := [name for name in wordings if name not in row]:
            what = f"A question takes its text from the item, and '{row['item_id']}' has none."
            raise InputError(what, table.file, f"Give it one in the column `{lacking[0]}`.")
    recipe = fingerprint("row", shown_content(row))
    return row | {"source": table.source, "edited": False, "recipe": recipe, "provenance": "{}"}


def check_all_items(spec: Spec, rows: Sequence[Row]) -> None:
    """What no single source can check: that ids differ, and that every item fits the questions."""
    sources: dict[str, Row] = {}
    for row in rows:
        if (other := sources.setdefault(row["item_id"], row)) is not row:
            both = join_words([other["source"], row["source"]])
            what = f"Two items have the id '{row['item_id']}', from the sources {both}."
            raise InputError(what, fix="Give each table a column `id`, with ids of its own.")
        if spec.vote_questions and not is_comparison(row):
            what = (
                f"'{spec.vote_questions[0]}' compares two outputs, which '{row['item_id']}' lacks."
            )
            raise InputError(what, fix="Every question is asked of every item. Use two studies.")
