"""The `annotate` commands, for Python."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from venire.annotation.importing import Imported, import_files
from venire.annotation.options import Columns, Data, layout_from, sources_from
from venire.annotation.simulation import Simulated, simulate_pools
from venire.core.workspace import Workspace, open_workspace
from venire.specs.loader import SpecFile, load_spec
from venire.specs.spec import MAIN_ROUND


@dataclass(frozen=True)
class Annotating:
    """Ratings out and in. Get one from `Benchmark.annotate`."""

    spec: Path

    def import_ratings(
        self, data: Data | Sequence[Data], *, round: str = MAIN_ROUND, **columns: Unpack[Columns]
    ) -> Imported:
        """Import ratings or published norms from files or DataFrames: all of them, or none."""
        with self._open() as (file, workspace):
            return import_files(file, workspace, sources_from(data), layout_from(columns), round)

    def simulate(self, *, round: str | None = None) -> Simulated:
        """Have simulated pools rate every item. Their ratings never count beside real ones."""
        with self._open() as (file, workspace):
            return simulate_pools(file, workspace, round)

    @contextmanager
    def _open(self) -> Iterator[tuple[SpecFile, Workspace]]:
        file = load_spec(self.spec)
        with open_workspace(file.workspace) as workspace:
            yield file, workspace
