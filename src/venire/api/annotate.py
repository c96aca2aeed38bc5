"""The `annotate` commands, for Python."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from venire._util.errors import InputError, did_you_mean
from venire.annotation.assignments.round_state import round_notes, round_state
from venire.annotation.backend import Delivery, OnlineBackend, RaterLink
from venire.annotation.export import CrowdSheets, LabelStudioFiles, export_folder
from venire.annotation.importing.importer import ImportResult, import_answers, import_files
from venire.annotation.label_studio.local_server import RunningServer, serve
from venire.annotation.label_studio.server_backend import LabelStudioServer
from venire.annotation.simulate import SimulationResult, simulate_pools
from venire.annotation.status import RoundStatus, round_status
from venire.readers.inputs import Data, parse_inputs
from venire.readers.options import RatingOptions
from venire.specs.loader import SpecFile, load_spec
from venire.specs.spec import MAIN_ROUND
from venire.workspace.dry_run import dry_run_of
from venire.workspace.records.annotation import PUSHED_ROUND
from venire.workspace.store import LEDGER, Workspace, open_workspace

EXPORT_FORMATS = ("label-studio", "csv")


@dataclass(frozen=True)
class PushResult:
    """What a push did."""

    round: str
    links: tuple[RaterLink, ...]
    added: int  # tasks
    withdrawn: int  # unrated tasks that are no longer wanted
    pulled: int  # new ratings, which are imported first
    images: int  # checked to load
    held_back: dict[str, int]  # items, by reason
    notes: tuple[str, ...]


@dataclass(frozen=True)
class ExportResult:
    """What an export wrote. `path` is None when every item has its ratings."""

    round: str
    path: Path | None
    parts: int  # raters' projects, or batches
    tasks: int
    held_back: dict[str, int]  # items, by reason
    notes: tuple[str, ...]


@dataclass(frozen=True)
class AnnotationAPI:
    """Sends a study's items to raters and imports their answers. See `Benchmark.annotate`.

    Every method raises an InputError for a mistake in the spec, and a CheckError for a damaged
    workspace. All but `serve` and `status` raise a StoppedError if another command is using it.

    Attributes:
        spec: The spec file, or the study's folder.
        backend: What `push`, `status` and `pull` use in place of a Label Studio server.
    """

    spec: Path
    backend: OnlineBackend | None = None

    def serve(
        self, *, port: int | None = None, public_url: str | None = None
    ) -> AbstractContextManager[RunningServer]:
        """Run a local Label Studio for the length of a `with` block. The first use installs it.

        Args:
            port: On loopback. Default: the last one used, or the first free one from 8080.
            public_url: Where raters reach it, if a reverse proxy stands in front.

        Returns:
            A context manager that starts the server, and gives its address and sign-up link.

        Raises:
            InputError: If the port is taken, the URL is malformed, or the server runs already.
            StoppedError: If Label Studio cannot be installed, or does not start.
        """
        file = load_spec(self.spec)
        if not (file.workspace / LEDGER).exists():
            with open_workspace(file.workspace):
                pass  # creates it
        return serve(file.workspace, port, public_url)

    def push(
        self,
        *,
        round: str = MAIN_ROUND,
        pools: str | Sequence[str] = (),
        sample: int | None = None,
        url: str | None = None,
    ) -> PushResult:
        """Pull, then give each rater the tasks that they lack. No rating is ever deleted.

        Args:
            round: The round to send, such as `pilot`.
            pools: Only these. Default: all that have no published norms.
            sample: Limit this round, from now on, to so many pairs or single items.
            url: A Label Studio of your own, whose token is in LABEL_STUDIO_API_KEY. Default: the
                server of the last push, or else the one that `serve` runs.

        Returns:
            Each rater's link, and how many tasks were added, withdrawn and held back.

        Raises:
            InputError: If an argument is wrong, no item can go out, or there is no server or token.
            CheckError: If an image does not load from the server. No task is then added.
            StoppedError: If the server cannot be reached. The same call resumes.
        """
        backend = self.backend or LabelStudioServer(url)
        with self._open() as (file, workspace):
            # What is missing depends on what was answered.
            fetched = backend.fetch(file, workspace, round, missing_ok=True)
            pulled = import_answers(file, workspace, fetched).added
            state = round_state(file, workspace, round, pools, sample)
            assignments = backend.assign(state, workspace)
            workspace.put_single(PUSHED_ROUND, round)
            sent = backend.send(state, workspace, assignments)
        added = sum(link.added for link in sent.links)
        notes = (*round_notes(file.spec, round), *sent.notes)
        return PushResult(
            round, sent.links, added, sent.withdrawn, pulled, sent.images, state.held_back, notes
        )

    def status(self, *, round: str | None = None, url: str | None = None) -> RoundStatus:
        """Report progress and inter-rater reliability so far. Nothing is changed.

        Args:
            round: Default: the last one that was pushed.
            url: As for `push`.

        Returns:
            Each rater's progress, each pool's agreement, and the raters who are flagged.

        Raises:
            InputError: If the round was never pushed, or not to this server.
            StoppedError: If the server cannot be reached.
        """
        with self._open(write=False) as (file, workspace):
            backend = self._pushed_backend(file, workspace, round, url)
            name = round or workspace.single(PUSHED_ROUND) or MAIN_ROUND
            with dry_run_of(workspace) as dry_run:
                fetched = backend.fetch(file, dry_run, name, missing_ok=False)
                return round_status(file, dry_run, name, fetched)

    def pull(self, *, round: str | None = None, url: str | None = None) -> ImportResult:
        """Store the server's raw exports, then import the answers that are new.

        Args:
            round: Default: every round.
            url: As for `push`.

        Returns:
            How many ratings were added, and how many were set aside for each reason.

        Raises:
            InputError: If the round was never pushed, or not to this server.
            StoppedError: If the server cannot be reached. The same call resumes.
        """
        with self._open() as (file, workspace):
            backend = self._pushed_backend(file, workspace, round, url)
            fetched = backend.fetch(file, workspace, round, missing_ok=False)
            return import_answers(file, workspace, fetched)

    def export(
        self,
        out: str | PathLike[str] | None = None,
        *,
        format: str = "label-studio",
        batch_size: int | None = None,
        round: str = MAIN_ROUND,
        pools: str | Sequence[str] = (),
        sample: int | None = None,
    ) -> ExportResult:
        """Write what is still to be rated as files. `import_ratings` takes the answers back.

        Args:
            out: A new or empty folder. Default: a new one in the study's `to-rate`.
            format: `label-studio` for a project for each rater, or `csv` for a crowd's batches.
            batch_size: The most items in a batch, not counting attention checks. Default: 30.
            round: As for `push`.
            pools: As for `push`.
            sample: As for `push`.

        Returns:
            The folder, and how many tasks it holds and how many items were held back.

        Raises:
            InputError: If an argument is wrong, `out` is not empty, or no item can go out.
        """
        if format not in EXPORT_FORMATS:
            fix = did_you_mean(format, EXPORT_FORMATS)
            raise InputError(f"Unknown format '{format}'.", fix=fix)
        if format != "csv" and batch_size is not None:
            raise InputError("Only a crowd's work comes in batches.", fix="Add --format csv.")
        with self._open() as (file, workspace):
            path = export_folder(file.folder, round, None if out is None else Path(out))
            backend = CrowdSheets(path, batch_size) if format == "csv" else LabelStudioFiles(path)
            state = round_state(file, workspace, round, pools, sample)
            assignments = backend.assign(state, workspace)
            sizes = [len(one.tasks) for one in assignments if one.tasks]
            sent = backend.send(state, workspace, assignments) if sizes else Delivery()
        notes = (*round_notes(file.spec, round), *sent.notes)
        written = path if sizes else None
        return ExportResult(round, written, len(sizes), sum(sizes), state.held_back, notes)

    def import_ratings(
        self, data: Data | Sequence[Data], *, round: str = MAIN_ROUND, **columns: Any
    ) -> ImportResult:
        """Import ratings or published norms: all of them, or none.

        Args:
            data: One or more paths or DataFrames: tables, or Label Studio exports.
            round: The round that they belong to. Answers to tasks that `push` or `export` sent
                out go into the round that they went out in.
            **columns: Which column holds what, where the headers do not say. Each is named like
                its flag, and docs/rating-files.md explains it.

        Returns:
            How many rows were added, and how many were set aside for each reason.

        Raises:
            InputError: If a file cannot be read, or its rows do not fit the spec or the stored
                ratings. It says where and how to fix them, and nothing is imported.
        """
        with self._open() as (file, workspace):
            options = RatingOptions.from_keywords(columns)
            return import_files(file, workspace, parse_inputs(data), options, round)

    def simulate(self, *, round: str | None = None) -> SimulationResult:
        """Have simulated pools rate every item. Their ratings never count beside real ones.

        Args:
            round: Replace the round `simulated-<round>`. Default: the round `simulated`.

        Returns:
            The round, its numbers of ratings and raters, and whether `validate` now uses them.

        Raises:
            InputError: If the items are not built, or the study asks for too many ratings.
        """
        with self._open() as (file, workspace):
            return simulate_pools(file, workspace, round)

    @contextmanager
    def _open(self, *, write: bool = True) -> Iterator[tuple[SpecFile, Workspace]]:
        file = load_spec(self.spec)
        with open_workspace(file.workspace, write=write) as workspace:
            yield file, workspace

    def _pushed_backend(
        self, file: SpecFile, workspace: Workspace, round_name: str | None, url: str | None
    ) -> OnlineBackend:
        """The back end, which must have been sent this round, or with None any round."""
        backend = self.backend or LabelStudioServer(url)
        if not (rounds := backend.rounds(workspace)):
            fix = f"Run: venire annotate push {file.path}"
            raise InputError("Nothing has been pushed yet.", fix=fix)
        if round_name not in (None, *rounds):
            what = f"Nothing has been pushed in the round '{round_name}'."
            raise InputError(what, fix=did_you_mean(str(round_name), rounds))
        return backend
