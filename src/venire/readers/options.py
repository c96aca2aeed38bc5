"""The options that say how to read files of ratings, norms and judgments.

Each field with a `Flag` is at once a command-line flag, a keyword of the Python API and, in
`FileOptions` and `ImportOptions`, a key of a spec's rating columns. `--help` imports this module,
so it imports no heavy library.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import Field, dataclass, field, fields
from math import isfinite
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, get_args

from venire._util.errors import InputError, did_you_mean
from venire._util.flags import Flag

if TYPE_CHECKING:
    from venire.readers.table.table import Table

Shape = Literal["long", "raters", "items", "counts"]
Repeats = Literal["first", "last"]
Texts = tuple[str, ...]
# The columns of a table of items.
ITEM_FIELDS = (
    *("id", "group", "category", "variant", "split", "prompt", "image"),
    *("response", "response_image", "model"),
    *("response_a", "response_b", "image_a", "image_b", "model_a", "model_b"),
)


@dataclass(frozen=True, kw_only=True)
class OptionGroup:
    """Options that a command takes together."""

    @classmethod
    def declared(cls) -> dict[str, Field[Any]]:
        """The fields that a user may give."""
        return {f.name: f for f in fields(cls) if any(type(m) is Flag for m in get_args(f.type))}

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any], *others: type["OptionGroup"]) -> Self:
        """Take this group's keywords. None is the default, and one text stands for a list of one.

        Raises:
            InputError: If a value is wrong, or a keyword is neither this group's nor the others'.
        """
        own, given = cls.declared(), dict[str, Any]()
        known = [*own, *(name for group in others for name in group.declared())]
        for name, value in keywords.items():
            if name not in known:
                raise InputError(f"Unknown argument '{name}'.", fix=did_you_mean(name, known))
            if name in own and value is not None:
                given[name] = _texts(value) if own[name].default == () else value
        return cls(**given)


@dataclass(frozen=True, kw_only=True)
class FileOptions(OptionGroup):
    """What every command that reads ratings is told. docs/rating-files.md explains each."""

    item: Annotated[str | None, Flag("The items' column.", "COL")] = None
    rater: Annotated[str | None, Flag("The raters' column.", "COL")] = None
    pool: Annotated[str | None, Flag("The pools' column.", "COL")] = None
    value: Annotated[Texts, Flag("A column of answers. Repeat it for several.", "COL")] = ()
    question: Annotated[str | None, Flag("The column that names the question.", "COL")] = None
    missing: Annotated[Texts, Flag("An answer that means none. May be repeated.", "VALUE")] = ()
    repeats: Annotated[
        Repeats | None, Flag("Which of a rater's repeated answers counts.", "first|last")
    ] = None
    shape: Annotated[
        Shape | None,
        Flag(
            "What the columns of answers stand for: questions (long), raters, items, or counts "
            "of each answer.",
            "long|raters|items|counts",
        ),
    ] = None
    sheet: Annotated[str | None, Flag("The sheet of a workbook.", "NAME")] = None
    encoding: Annotated[
        str | None, Flag("The text encoding, such as gbk. Default: UTF-8, or a guess.", "NAME")
    ] = None
    ignore: Annotated[Texts, Flag("Leave out this column. Repeat it, or use *.", "COL")] = ()
    where: Annotated[
        Texts,
        Flag("Keep the rows that match, or with != the others. Repeat it, or use *.", "COL=VALUE"),
    ] = ()
    rater_per_file: Annotated[bool, Flag("Each file is one rater, named after it.")] = False
    records: Annotated[
        str | None, Flag("Where a JSON file's rows lie, like data.rows.", "PATH")
    ] = None
    list_separator: Annotated[str | None, Flag("Splits cells such as 2;1;3.", "CHAR")] = None

    def filtered_by(self, table: "Table") -> set[str]:
        """The headers that --where names."""
        return set(filter(None, (table.column(parse_condition(one)[0]) for one in self.where)))

    def __post_init__(self) -> None:
        for name, kind in {"shape": Shape, "judgment_shape": Shape, "repeats": Repeats}.items():
            if (given := getattr(self, name, None)) not in (None, *get_args(kind)):
                fix = did_you_mean(str(given), get_args(kind))
                raise InputError(f"Unknown {name.replace('_', ' ')} '{given}'.", fix=fix)
        if self.rater and self.rater_per_file:
            raise InputError("--rater and --rater-per-file both name the raters.", fix="Keep one.")
        list(map(parse_condition, self.where))
        try:
            "".encode("utf-8" if self.encoding is None else self.encoding)
        except (LookupError, ValueError):
            fix = "Use a name like cp1252, mac-roman, gbk, big5, shift-jis, euc-kr or utf-16."
            raise InputError(f"Unknown encoding '{self.encoding}'.", fix=fix) from None


@dataclass(frozen=True, kw_only=True)
class LevelOption(OptionGroup):
    level: Annotated[
        str | None, Flag("For alpha. Default: ordinal.", "nominal|ordinal|interval|ratio")
    ] = None


@dataclass(frozen=True, kw_only=True)
class AnalysisOptions(LevelOption):
    """What the commands that compute statistics from a file are told besides."""

    cluster: Annotated[str | None, Flag("Items that belong together, resampled as one.", "COL")] = (
        None
    )
    by: Annotated[Texts, Flag("Split the results by this column too.", "COL")] = ()
    order: Annotated[Texts, Flag("Ordered answers in words: repeat it, lowest first.", "WORD")] = ()


@dataclass(frozen=True, kw_only=True)
class ImportOptions(OptionGroup):
    """What an import into a study is told besides."""

    pool_name: Annotated[str | None, Flag("The pool, if the file does not say.", "NAME")] = None
    question_name: Annotated[
        str | None, Flag("The question, if the file does not say.", "NAME")
    ] = None
    mean: Annotated[str | None, Flag("For norms: the column of means.", "COL")] = None
    sd: Annotated[str | None, Flag("For norms: the column of SDs.", "COL")] = None
    n: Annotated[str | None, Flag("For norms: the column of rater counts.", "COL")] = None


@dataclass(frozen=True, kw_only=True)
class RatingOptions(ImportOptions, AnalysisOptions, FileOptions):
    """All that the readers of ratings and norms know beforehand.

    Attributes:
        questions: The spec's questions, to be recognised in headers.
        words: By question, the spec's choices and labels. Like `order`, they are never missing.
        free_text: The spec's questions that are answered in free text.
        background: The spec's questions about raters, whose columns are carried along.
    """

    questions: Texts = ()
    words: Mapping[str, Texts] = field(default_factory=dict)
    free_text: Texts = ()
    background: Texts = ()

    @property
    def expected_headers(self) -> list[str]:
        ids = (self.item, self.rater, self.pool, self.question, self.cluster)
        given = (*ids, self.mean, self.sd, self.n, *self.value, *self.by, *self.questions)
        usual = ("item", "rater", "pool", "question", "value", "mean", "sd", "item_id", "annotator")
        return [*filter(None, given), *usual]


@dataclass(frozen=True, kw_only=True)
class JudgmentOptions(FileOptions):
    """How to read judgments. The ratings' `item`, `question` and `value` apply where they fit."""

    judge: Annotated[str | None, Flag("The judges' column.", "COL")] = None
    score: Annotated[
        Texts, Flag("The judges' scores. Repeat it if each judge has a column.", "COL")
    ] = ()
    judge_scale: Annotated[
        tuple[float, float] | None,
        Flag("The scale of --judgments, mapped onto the raters'.", "LOW HIGH"),
    ] = None
    judgment_item: Annotated[str | None, Flag("--item, for the judgments alone.", "COL")] = None
    judgment_question: Annotated[
        str | None, Flag("--question, for the judgments alone.", "COL")
    ] = None
    judgment_shape: Annotated[
        Shape | None, Flag("As --shape, with judges for raters.", "long|raters|items|counts")
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_scale(self.judge_scale, "judge-scale")

    @property
    def expected_headers(self) -> list[str]:
        given = (self.item, self.question, self.judge, *self.value, *self.score)
        given += (self.judgment_item, self.judgment_question)
        return [*filter(None, given), "item", "judge", "question", "value"]


def parse_condition(text: str) -> tuple[str, str, str]:
    """`a!=b` as ("a", "!=", "b")."""
    if not (found := re.fullmatch(r"\s*([^=]+?)\s*(!=|==?)\s*(.*?)\s*", text, re.DOTALL)):
        raise InputError(f"'{text}' is no condition.", "--where", "Write COL=VALUE or COL!=VALUE.")
    return found[1], found[2].replace("==", "="), found[3]


def wildcard(text: str) -> re.Pattern[str]:
    """A pattern in which `*` stands for any text, and no other character is special."""
    return re.compile(".*".join(map(re.escape, text.split("*"))), re.DOTALL)


def check_scale(ends: tuple[float, float] | None, flag: str) -> None:
    if ends is not None and not (len(ends) == 2 and all(map(isfinite, ends)) and ends[0] < ends[1]):
        raise InputError(f"--{flag} must run from low to high.", fix=f"Write --{flag} 1 5.")


def _texts(given: object) -> Texts:
    if isinstance(given, Mapping):  # where={"split": "test"}
        return tuple(f"{name}={one}" for name, values in given.items() for one in _texts(values))
    if isinstance(given, Iterable) and not isinstance(given, str):
        return tuple(map(str, given))
    return (str(given),)
