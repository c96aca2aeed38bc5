"""The `annotate` commands, for Python."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Unpack

from venire._util.errors import InputError, did_you_mean
from venire.annotation import export
from venire.annotation.assignments.needs import round_needs
from venire.annotation.export import Exported
from venire.annotation.importing.rating_files import ImportResult, import_files, write_rater_key
from venire.annotation.label_studio.client import connect
from venire.annotation.label_studio.pulling import check_pushed, pull
from venire.annotation.label_studio.pushing import Pushed, push
from venire.annotation.label_studio.server import Served, serve
from venire.annotation.label_studio.status import Status, status
from venire.annotation.simulate import Simulated, simulate_pools
from venire.readers.options import Columns, Data, layout_from, sources_from
from venire.specs.loader import SpecFile, load_spec
from venire.specs.spec import MAIN_ROUND
from venire.workspace.records.annotation import PUSHED_ROUND
from venire.workspace.store import LEDGER, Workspace, open_workspace


@dataclass(frozen=True)
class AnnotationAPI:
    """Ratings out and in. Get one from `Benchmark.annotate`.

    `url` names a Label Studio of your own, whose token is read from LABEL_STUDIO_API_KEY. It
    defaults to the server of the last push, or else to the one that `serve` runs.
    """

    spec: Path

    def serve(
        self, *, port: int | None = None, public_url: str | None = None
    ) -> AbstractContextManager[Served]:
        """Run a local Label Studio for the length of a `with` block. The first use installs it.

        Args:
            port: On loopback. Default: the last one used, or the first free one from 8080.
            public_url: Where raters reach it, if a reverse proxy stands in front.
        """
        file = load_spec(self.spec)
        if not (file.workspace / LEDGER).exists():
            with open_workspace(file.workspace):
                pass
        return serve(file.workspace, port, public_url)

    def push(
        self,
        *,
        round: str = MAIN_ROUND,
        pools: str | Sequence[str] = (),
        sample: int | None = None,
        url: str | None = None,
    ) -> Pushed:
        """Give each rater a project, and add to it what is missing. No rating is ever deleted.

        Args:
            pools: Only these. Default: all.
            sample: Limit this round, from now on, to so many pairs or single items.
        """
        with self._open() as (file, workspace), connect(workspace, url) as client:
            pushed = push(file, workspace, client, round, _listed(pools), sample)
            write_rater_key(workspace)
        return pushed

    def status(self, *, round: str | None = None, url: str | None = None) -> Status:
        """Progress and agreement so far, by default in the last pushed round. Changes nothing."""
        with self._open(write=False) as (file, workspace):
            check_pushed(file, workspace, round)
            with connect(workspace, url) as client:
                name = round or workspace.single(PUSHED_ROUND) or MAIN_ROUND
                return status(file, workspace, client, name)

    def pull(self, *, round: str | None = None, url: str | None = None) -> ImportResult:
        """Keep the server's raw exports, then import them: by default those of every round."""
        with self._open() as (file, workspace):
            check_pushed(file, workspace, round)
            with connect(workspace, url) as client:
                imported, _ = pull(file, workspace, client, round, keep=True)
            write_rater_key(workspace)
        return imported

    def export(
        self,
        out: str | PathLike[str] | None = None,
        *,
        format: str = "label-studio",
        batch_size: int | None = None,
        round: str = MAIN_ROUND,
        pools: str | Sequence[str] = (),
        sample: int | None = None,
    ) -> Exported:
        """Write what is still to be rated into a new folder.

        Args:
            format: `label-studio` for a project for each rater, or `csv` for a crowd's batches.
            batch_size: The most items in a batch, not counting attention checks. Default: 30.
        """
        if format not in export.FORMATS:
            raise InputError(
                f"Unknown format '{format}'.", fix=did_you_mean(format, export.FORMATS)
            )
        if format != "csv" and batch_size is not None:
            raise InputError("Only a crowd's work comes in batches.", fix="Add --format csv.")
        with self._open() as (file, workspace):
            folder = export.export_folder(file, round, None if out is None else Path(out))
            needs = round_needs(file, workspace, round, _listed(pools), sample)
            file.spec.check_workload(len(needs.items))
            if format == "csv":
                size = export.BATCH_SIZE if batch_size is None else batch_size
                return export.export_batches(needs, workspace, folder, size)
            return export.export_projects(needs, workspace, folder)

    def import_ratings(
        self, data: Data | Sequence[Data], *, round: str = MAIN_ROUND, **columns: Unpack[Columns]
    ) -> ImportResult:
        """Import ratings or published norms from files or DataFrames: all of them, or none.

        Answers to tasks that `push` or `export` sent out go into the round that they went out in.
        """
        with self._open() as (file, workspace):
            return import_files(file, workspace, sources_from(data), layout_from(columns), round)

    def simulate(self, *, round: str | None = None) -> Simulated:
        """Have simulated pools rate every item. Their ratings never count beside real ones."""
        with self._open() as (file, workspace):
            return simulate_pools(file, workspace, round)

    @contextmanager
    def _open(self, *, write: bool = True) -> Iterator[tuple[SpecFile, Workspace]]:
        file = load_spec(self.spec)
        with open_workspace(file.workspace, write=write) as workspace:
            yield file, workspace


def _listed(pools: str | Sequence[str]) -> Sequence[str]:
    return [pools] if isinstance(pools, str) else pools
