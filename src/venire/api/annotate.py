"""The `annotate` commands, for Python."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from venire._util.display import displayed
from venire._util.errors import InputError, did_you_mean
from venire._util.extras import require_extra
from venire.annotation.assignments.round_state import pools_to_rate, round_notes, round_state
from venire.annotation.backend import Delivery, OnlineBackend
from venire.annotation.erasure.erase import EraseResult
from venire.annotation.export import CrowdSheets, LabelStudioFiles, export_folder
from venire.annotation.importing.importer import (
    ImportResult,
    import_answers,
    import_files,
    sum_results,
)
from venire.annotation.label_studio.local_server import RunningServer, serve
from venire.annotation.label_studio.server_backend import LabelStudioServer
from venire.annotation.simulate import SimulationResult, simulate_pools
from venire.annotation.status import RoundStatus, round_status
from venire.annotation.web.backend import RatingSite
from venire.api.push_round import (
    HostedSite,
    PushResult,
    backends_with,
    pools_on_site,
    pools_to_host,
    push_round,
)
from venire.readers.inputs import Data, parse_inputs
from venire.readers.options import RatingOptions
from venire.specs.loader import SpecFile, load_spec
from venire.specs.spec import MAIN_ROUND
from venire.study.build_state import check_built
from venire.workspace.dry_run import dry_run_of
from venire.workspace.records.annotation import PUSHED_ROUND, TASKS
from venire.workspace.store import LEDGER, Workspace, open_workspace

EXPORT_FORMATS = ("label-studio", "csv")


@displayed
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
    workspace. All but `serve`, `status` and a mere listing by `erase` raise a StoppedError if
    another command is using it.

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

    @contextmanager
    def host(
        self,
        *,
        port: int | None = None,
        public_url: str | None = None,
        round: str = MAIN_ROUND,
        pools: str | Sequence[str] = (),
        sample: int | None = None,
    ) -> Iterator[HostedSite]:
        """Push to the rating site, and run it for the length of a `with` block.

        Other commands work meanwhile. If the site runs already, this only pushes to it.

        Args:
            port: On loopback. Default: the last one used, or the first free one from 8200.
            public_url: Where raters reach it through a reverse proxy. Default: the last one given.
            round: As for `push`. Earlier rounds stay open.
            pools: Only these. Default: those that this round has on the site already, or else all
                that have no published norms and are not in Label Studio.
            sample: As for `push`.

        Returns:
            A context manager that gives the site's address, and each member's and crowd's link.

        Raises:
            InputError: As for `push`; or a text is missing in a pool's language, or the port is
                taken.
        """
        require_extra("web", "starlette", "uvicorn")
        from venire.annotation.web.server import listening

        with self._open(write=False) as (file, workspace):
            check_built(file, workspace)
            named, notes = (pools, []) if pools else pools_to_host(file, workspace, round)
        with listening(file.workspace, port, public_url) as site:
            pushed = push_round(self.spec, [(RatingSite(), named)], round, sample)
            pushed = replace(pushed, notes=(*pushed.notes, *notes))
            with site.running() as thread:
                yield HostedSite(site.url, site.port, pushed, thread)

    def push(
        self,
        *,
        round: str = MAIN_ROUND,
        pools: str | Sequence[str] = (),
        sample: int | None = None,
        url: str | None = None,
    ) -> PushResult:
        """Pull, then give each rater the tasks that they lack. No rating is ever deleted.

        A pool goes to Label Studio, unless `host` has put it on the rating site in this round.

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
        with self._open(write=False) as (file, workspace):
            hosted = [] if self.backend else pools_on_site(workspace, round)
            wanted = pools_to_rate(file.spec, workspace, pools)
        on_site = [pool for pool in wanted if pool in hosted]
        others = [pool for pool in wanted if pool not in hosted]
        targets: list[tuple[OnlineBackend, Sequence[str]]] = []
        if on_site:
            targets.append((RatingSite(), on_site))
        if others or not on_site:
            targets.append((self.backend or LabelStudioServer(url), others))
        return push_round(self.spec, targets, round, sample)

    def status(self, *, round: str | None = None, url: str | None = None) -> RoundStatus:
        """Report progress and inter-rater reliability so far, also of imports. Nothing is changed.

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
            sent = {task.round for task in workspace.records(TASKS).values()}
            sent |= set(workspace.table("ratings").query("not simulated")["round"])
            usual = MAIN_ROUND if MAIN_ROUND in sent else min(sent, default=MAIN_ROUND)
            name = round or workspace.single(PUSHED_ROUND) or usual
            backends = backends_with(self.backend, file, workspace, name, url, in_files=sent)
            with dry_run_of(workspace) as dry_run:
                fetched = [
                    a for one in backends for a in one.fetch(file, dry_run, name, for_push=False)
                ]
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
            results = [
                import_answers(file, workspace, one.fetch(file, workspace, round, for_push=False))
                for one in backends_with(self.backend, file, workspace, round, url)
            ]
        return sum_results(results)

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
        self,
        data: Data | Sequence[Data],
        *,
        round: str = MAIN_ROUND,
        background: bool = False,
        **columns: Any,
    ) -> ImportResult:
        """Import ratings or published norms: all of them, or none.

        Args:
            data: One or more paths or DataFrames: tables, or Label Studio exports.
            round: The round that they belong to. Answers to tasks that `push` or `export` sent
                out go into the round that they went out in.
            background: The files hold only the raters' background answers, a row for each rater.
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
            return import_files(file, workspace, parse_inputs(data), options, round, background)

    def erase(self, rater: str, *, delete: bool = False) -> EraseResult:
        """List all that the study holds of a rater who has withdrawn.

        Args:
            rater: Their id or pseudonym.
            delete: Remove their answers and their id for good, and keep them out of later imports.
                In the spec, their pseudonym takes the place of their id.

        Returns:
            What was found, and the releases, servers and files of yours that still hold them.

        Raises:
            InputError: If there is no such rater, or several pools have one of that id.
        """
        from venire.api.erase import erase

        return erase(self.spec, rater, delete)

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
