"""Which scenes to draw for probes and triplets, from random data or the user's own."""

from decimal import Decimal
from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from venire._util.limits import MAX_SCENES
from venire.specs.base import Mistake, Model, Name, as_list, check_unique
from venire.specs.scenes import Code, Line, one_line

Kind = Literal["bar", "line", "pie", "table", "objects", "clock", "gauge", "sign"]
Edit = Literal["value", "colour", "count", "number", "text", "position"]
Size = Literal["small", "medium", "large"]
Sizes = Annotated[tuple[Size, ...], BeforeValidator(as_list), Field(min_length=1)]
SIZES: tuple[Size, ...] = get_args(Size)

EDITS: dict[Kind, tuple[Edit, ...]] = {
    "bar": ("value", "colour"),
    "line": ("value",),
    "pie": ("value",),
    "table": ("number", "text"),
    "objects": ("count", "colour", "position"),
    "clock": ("value",),
    "gauge": ("value",),
    "sign": ("number", "text"),
}
LEAST_SLICE = 4  # per cent: a thinner slice has no room for its label
_MOST_ROWS: dict[Kind, int] = {"bar": 10, "line": 8, "pie": 8, "table": 10}

Title = Annotated[str, StringConstraints(min_length=1, max_length=48), AfterValidator(one_line)]


class Datum(Model):
    """One row of your own data for a chart or table."""

    label: Line
    """The row's label."""
    value: Annotated[float, Field(ge=0, lt=10_000_000)]
    """Its value: 0 or more, with up to three decimals."""

    @property
    def exact(self) -> Decimal:
        return Decimal(repr(self.value))

    @model_validator(mode="after")
    def _few_decimals(self) -> Self:
        if round(self.value, 3) != self.value:
            raise Mistake(f"{self.value} has more than three decimals.", "Round it.", "value")
        return self


class SceneSet(Model):
    """A set of rendered scenes of one kind."""

    kind: Kind
    """What the scenes show."""
    count: Annotated[int, Field(ge=1, le=MAX_SCENES)] = 6
    """The number of scenes for each edit. Raising it keeps the existing ones."""
    edits: Annotated[tuple[Edit, ...], BeforeValidator(as_list)] = ()
    """The attributes to edit. Default: all that this kind has, or with `data` only the edit that
    changes a number."""
    name: Name | None = None
    """The prefix of the scenes' ids. Default: the kind."""
    data: tuple[Datum, ...] = ()
    """Your own data to draw, here or in a CSV file with the columns `label` and `value`. Default:
    random data."""
    title: Title | None = None
    """The title that is drawn above `data`."""
    unit: Code | None = None
    """The unit of the values in `data`."""

    @property
    def prefix(self) -> str:
        return self.name or self.kind

    @property
    def chosen_edits(self) -> tuple[Edit, ...]:
        return tuple(dict.fromkeys(self.edits)) or self._possible_edits

    @property
    def _possible_edits(self) -> tuple[Edit, ...]:
        return EDITS[self.kind][:1] if self.data else EDITS[self.kind]

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        for edit in self.edits:
            if edit not in self._possible_edits:
                what = f"The kind '{self.kind}' has no edit '{edit}'"
                fix = f"Use one of: {', '.join(self._possible_edits)}."
                raise Mistake(what + (" with `data`." if self.data else "."), fix, "edits")
        if self.data:
            self._check_data()
        elif self.title or self.unit:
            fix = "Add `data: table.csv`, with the columns `label` and `value`."
            raise Mistake("A title or unit needs `data` with rows.", fix, "data")
        return self

    def _check_data(self) -> None:
        if self.kind not in _MOST_ROWS:
            fix = f"Use one of: {', '.join(_MOST_ROWS)}."
            raise Mistake(f"The kind '{self.kind}' cannot show a table.", fix, "kind")
        if not self.title or not self.name:
            fix = "Add, say, `name: rainfall` and `title: Rainfall by city`."
            raise Mistake("Your own data needs a name and a title.", fix)
        if not 3 <= len(self.data) <= _MOST_ROWS[self.kind]:
            what = f"The table has {len(self.data):,} rows, and this kind shows"
            fix = "Add rows, or split the table over several entries."
            raise Mistake(f"{what} 3 to {_MOST_ROWS[self.kind]}.", fix, "data")
        check_unique("label", (row.label for row in self.data), "data")
        total = sum(row.value for row in self.data)
        if not total:
            raise Mistake("Every value is 0.", "Use a table whose values differ.", "data")
        for index, row in enumerate(self.data if self.kind == "pie" else ()):
            if 100 * row.value < LEAST_SLICE * total:
                what = f"'{row.label}' is under {LEAST_SLICE}% of the pie, too thin to label."
                raise Mistake(what, "Merge small rows, or use `kind: bar`.", "data", index)


def _check_scene_sets(sets: tuple[SceneSet, ...]) -> tuple[SceneSet, ...]:
    """Refuse two entries that would give the same ids, and more scenes than can be planned."""
    if sum(entry.count * len(entry.chosen_edits) for entry in sets) > MAX_SCENES:
        fix = "Lower `count`, which is for each edit."
        raise Mistake(f"These are more than {MAX_SCENES:,} scenes.", fix)
    seen: set[tuple[str, str]] = set()
    for index, entry in enumerate(sets):
        stems = {(entry.prefix.casefold(), edit) for edit in entry.chosen_edits}
        if stems & seen:
            fix = "Give one a `name` of its own, or raise the other's `count`."
            raise Mistake(f"Two entries are both called '{entry.prefix}'.", fix, index)
        seen |= stems
    return sets


SceneSets = Annotated[tuple[SceneSet, ...], AfterValidator(_check_scene_sets)]
