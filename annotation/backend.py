"""The interface of a way to collect ratings: it takes assignments and returns answers.

A back end only delivers tasks and brings answers back. All back ends share the code that decides
what is to be rated, and that authorizes, matches, merges and counts the answers.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from venire.annotation.assignments.queues import fill_queues
from venire.annotation.assignments.round_state import RoundState
from venire.annotation.assignments.tasks import Assignment
from venire.readers.ratings.rating_file import RatingFile
from venire.specs.loader import SpecFile
from venire.workspace.pseudonyms import Person
from venire.workspace.records.annotation import Consent
from venire.workspace.store import Workspace


@dataclass(frozen=True)
class RaterLink:
    """Where one rater works, and how many tasks were just added and are waiting there."""

    project: str  # the name of the rater slot
    pool: str
    rater: str | None  # None until an account has claimed the slot
    url: str
    added: int
    waiting: int


@dataclass(frozen=True)
class Delivery:
    """What a back end did with a round's assignments."""

    links: tuple[RaterLink, ...] = ()
    withdrawn: int = 0  # unanswered tasks that were taken back
    images: int = 0  # checked to load
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class RaterProgress:
    """How many of one rater's tasks are in each state.

    `status` adds a slot's rater, the pseudonym and the attention checks.

    Attributes:
        state: Where a rater of the site stands, such as `finished` or `expired`.
        skips: The reason for each skip, if any, by task id. `status` gives them by item id.
        drafts: Tasks with an answer that was not submitted.
    """

    project: str  # the name of the rater slot
    pool: str
    rater: str | None = None
    pseudonym: str | None = None
    rated: int
    skipped: int
    waiting: int
    seconds: float | None = None  # the median for a task
    url: str
    state: str | None = None
    skips: dict[str, str] = field(default_factory=dict)
    drafts: int = 0
    checks_passed: int = 0
    checks_failed: int = 0
    consented: str | None = None  # when, in UTC


@dataclass(frozen=True)
class RoundAnswers:
    """Everything that a back end holds for one round, whether or not it was imported before.

    Attributes:
        ratings: A row for each answer, with the columns `item` (the task's id), `rater` (the
            account's email or member id), `question`, `answer` (as `answer_code` has it), `value`
            (the answer as a number, or NaN), `submitted` (in UTC; a rater's latest answer
            counts), and optionally `seconds`, and `text` as `mark_free_text` gives it.
        closed: The ids of tasks that were skipped or submitted. They are not shown again.
        originals: The hashes of raw exports that were stored in the workspace, by name.
        raters: The progress of each rater, for `status`.
        notes: Warnings for the user. One that several rounds share is shown once.
        source: Tells apart the counts of two back ends that serve one round.
        consents: By pool and rater.
        background: By pool and rater, their answers about themselves.
        authenticated: Each row is known to be its rater's, who was in the pool at the time.
    """

    round: str
    ratings: RatingFile
    closed: Collection[str] = ()
    originals: dict[str, str] = field(default_factory=dict)
    raters: Sequence[RaterProgress] = ()
    notes: Sequence[str] = ()
    source: str = ""
    consents: Mapping[Person, Consent] = field(default_factory=dict)
    background: Mapping[Person, Mapping[str, str]] = field(default_factory=dict)
    authenticated: bool = False


class RatingBackend(ABC):
    """A back end for `export`. Its answers come back as files, through `annotate import`."""

    def assign(self, state: RoundState, workspace: Workspace) -> list[Assignment]:
        """Turn the ratings that a round lacks into tasks: by default, a queue for each rater.

        Args:
            state: The round's items, and who has rated them.
            workspace: Where the tasks are recorded. An id must be recorded before it goes out.

        Returns:
            Every unanswered task, new or not. A rater who has finished has an empty assignment.

        Raises:
            InputError: If a pool's size, or a text in its language, is missing from the spec.
        """
        return fill_queues(state, workspace)

    @abstractmethod
    def send(
        self, state: RoundState, workspace: Workspace, assignments: Sequence[Assignment]
    ) -> Delivery:
        """Put these tasks before the raters. It must be safe to repeat, or to kill at any point.

        Raters may see a task's `id`, `state.texts(task)` and `state.parts(task)`, and nothing else.

        Args:
            state: The round. `workspace.get(part.image)` gives the image of a task's part.
            workspace: Open for writing.
            assignments: What `assign` returned. Any other unanswered task of this round and
                `state.pools` is no longer wanted.

        Returns:
            The raters' links, counts and notes to show the user.

        Raises:
            VenireError: If the tasks cannot be delivered; a StoppedError if a rerun may succeed.
        """


class OnlineBackend(RatingBackend):
    """A back end that can be asked for its answers: one for `push`, `pull` and `status`."""

    @abstractmethod
    def rounds(self, workspace: Workspace) -> list[str]:
        """The sorted names of the rounds that this workspace has sent to it. Needs no network."""

    @abstractmethod
    def fetch(
        self, file: SpecFile, workspace: Workspace, round_name: str | None, *, for_push: bool
    ) -> list[RoundAnswers]:
        """Read all answers so far. A push calls this for its round, then `assign`, then `send`.

        Args:
            file: The study's spec.
            workspace: Where raw exports are stored. Under `status` it is a dry run, whose
                `writing` is false: nothing may then be written to its folder.
            round_name: The round to read, or None for all.
            for_push: Whether `send` follows. Finding none of the study's tasks is then normal.

        Returns:
            An entry for each round that it holds.

        Raises:
            VenireError: If the answers cannot be read; a StoppedError if a rerun may succeed.
        """
