"""Records of raters, their tasks, and the files that their ratings came in."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from venire.tables.items import Role
from venire.workspace.records.kind import FileRef, RecordKind, SingleRecord

if TYPE_CHECKING:
    from venire.workspace.store import Workspace

_IMPORT_AGAIN = "Import the same file again, or restore it from a backup."


class RaterSlot(NamedTuple):
    """One rater's place in a pool, through all rounds. It exists before anyone takes it."""

    pool: str
    number: int

    def __str__(self) -> str:
        return f"{self.pool}-project-{self.number}"


@dataclass(frozen=True)
class RatingTask:
    """One presentation of an item to a rater.

    Attributes:
        number: Of its rater slot, or 0 in a batch for a crowd.
        position: Orders the tasks of a slot.
        shown: By question, the hash that its ratings get.
        form: The hash of the questions and answers on offer.
        expected: The first question and its answer, in an attention check. In a comparison, that
            answer is a position.
        order: In which a comparison's outputs are shown.
    """

    id: str
    round: str
    pool: str
    number: int
    position: int
    item_id: str
    shown: dict[str, str]
    form: str
    role: Role = "normal"
    expected: tuple[str, float] | None = None
    order: str | None = None

    @property
    def slot(self) -> RaterSlot:
        return RaterSlot(self.pool, self.number)


@dataclass(frozen=True)
class ProjectRecord:
    """A Label Studio project. It is recorded before the server is asked to make it.

    Attributes:
        key: Written into its description, so that a push that was killed finds it again.
        form: As for its tasks.
        meaning: The hash of the labeling config that was sent.
        made: The server's id and time of creation. Ids alone are reused.
        sound_until: The time of the last annotation that was seen under that config.
        spoiled: Whether another config was ever seen.
    """

    key: str
    round: str
    pool: str
    number: int
    form: str
    meaning: str
    made: tuple[int, str] | None = None
    sound_until: str = ""
    spoiled: bool = False

    @property
    def slot(self) -> RaterSlot:
        return RaterSlot(self.pool, self.number)

    def __str__(self) -> str:
        return f"{self.slot} ({self.round})"


@dataclass(frozen=True)
class RawExport:
    """An export of a Label Studio project, as the server gave it."""

    project: str


@dataclass(frozen=True)
class ImportRecord:
    """The files of one import, and what it takes to find one rater in them."""

    files: dict[str, str]  # hashes by file name
    pools: list[str] = field(default_factory=list)  # empty if unknown
    options: dict[str, str] = field(default_factory=dict)  # such as the raters' column


@dataclass(frozen=True)
class Consent:
    """What a rater agreed to, and when, in UTC."""

    text: str
    time: str


@dataclass(frozen=True)
class ErasedRater:
    """What is left of a rater who was erased: enough to know their id again, but not to read it.

    Attributes:
        digests: Of the salt with each of their ids.
        ratings: How many were deleted.
    """

    pool: str
    salt: str
    digests: list[str]
    ratings: int


def _export_files(exports: Mapping[str, RawExport], _: Workspace) -> Iterator[FileRef]:
    for file_hash, export in exports.items():
        yield FileRef(file_hash, f"a Label Studio export of {export.project}")


def _import_files(imports: Mapping[str, ImportRecord], _: Workspace) -> Iterator[FileRef]:
    for record in imports.values():
        for name, file_hash in record.files.items():
            yield FileRef(file_hash, f"the copy of the imported file {name}", _IMPORT_AGAIN)


# By a pool and a rater's own id, as a JSON list.
PSEUDONYMS = RecordKind("rater", str)
# By a pseudonym that a merged copy gave to a rater, the one that they have here.
OTHER_PSEUDONYMS = RecordKind("other pseudonym", str)
# By an id that stood for different people in two copies, the other ids that they were given.
AMBIGUOUS_IDS = RecordKind("ambiguous id", list[str])
# By an id that a merge matched with nothing else to go by, the answers that came in under it.
MATCHED_BY_ID = RecordKind("matched by id", list[str])
# By pseudonym, the note on a withdrawal that the spec of a merged copy lists.
WITHDRAWALS = RecordKind("withdrawal", str)
# By pseudonym.
ERASED = RecordKind("erased", ErasedRater)
# By a pool, a rater's own id and a round, as a JSON list.
CONSENTS = RecordKind("consent", Consent)
# By a pool and a rater's own id, as a JSON list: their answers, by background question.
BACKGROUND = RecordKind("background", dict[str, str])
# By a pool and an id that `renamed` corrected, as a JSON list: the new id. The journal has both.
CORRECTED_IDS = RecordKind("corrected id", str)
# By rater slot, as a JSON list: the account that has it.
SLOT_OWNERS = RecordKind("seat", str | None)
# The HMAC key behind pseudonyms, and the ids and file names that raters see.
OPAQUE_ID_KEY = SingleRecord(RecordKind("secret", str), "names")
# By round, the groups of items that it is limited to.
ROUND_SAMPLES = RecordKind("sample", list[str])
# By task id.
TASKS = RecordKind("task", RatingTask, cached=True)
# By the id of a task that was submitted or skipped, the accounts that rated it.
ANSWERED_TASKS = RecordKind("answered", list[str])
# By the id of a task that has gone out in a file.
EXPORTED_TASKS = RecordKind("exported", bool)

# Of the last push. The URL is Label Studio's, and None for venire's own local server.
SERVER_URL = SingleRecord(RecordKind("server", str | None), "url")
PUSHED_ROUND = SingleRecord(RecordKind("server", str), "round")
# By an account whose token venire has used.
ADMINS = RecordKind("admin", bool)
# By the project's key.
PROJECTS = RecordKind("project", ProjectRecord)
# By task id, the times of its annotations that may have been made under a changed config.
CHANGED_FORM_TIMES = RecordKind("doubted", list[str])
# By the hash of the file.
RAW_EXPORTS = RecordKind("raw export", RawExport, _export_files)

# By a hash of what was imported.
IMPORTS = RecordKind("import", ImportRecord, _import_files)
# By the id under which an exported project's losses are counted, a hash of each annotation.
EXPORT_STAMPS = RecordKind("export", list[str])
