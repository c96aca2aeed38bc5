"""Draws the rows of probes or triplets that are missing, and keeps them as it goes."""

import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from venire._util.errors import InputError
from venire._util.hashing import fingerprint
from venire._util.parallel import parallel_map
from venire._util.processes import process_pool
from venire.builders.build_result import BuildResult, Row, TablePlan
from venire.builders.scenes.puzzles import PUZZLES_VERSION, Order, Puzzle, compose
from venire.builders.scenes.renderer import RENDERER_VERSION
from venire.specs.loader import SpecFile
from venire.specs.puzzles import SIZES, SceneSet, Size
from venire.tables import CONTENT, Outcome, TableName
from venire.workspace.records.building import SCENE_ROWS
from venire.workspace.store import Workspace

SAVE_EVERY = 30  # rows: the most that a killed build has to draw again
WORTH_PROCESSES = 200  # scenes: fewer are drawn before processes would have paid for their start


@dataclass(frozen=True)
class SceneJob:
    """A scene, and the rows that are wanted of it."""

    order: Order
    sizes: Mapping[str, Size]  # by the row's id
    where: str

    def recipe(self, row_id: str) -> str:
        order, entry = self.order, self.order.entry
        data = [(row.label, row.value) for row in entry.data]
        scene = (order.seed, order.id, entry.kind, entry.title, entry.unit, data)
        return fingerprint(RENDERER_VERSION, PUZZLES_VERSION, scene, self.sizes[row_id])


Make = Callable[[Puzzle, SceneJob, Workspace], dict[str, Row]]  # the columns of a job's rows, by id


@dataclass(frozen=True)
class SceneBatch:
    """All that one table takes from scenes."""

    table: TableName
    file: SpecFile
    workspace: Workspace
    jobs: Sequence[SceneJob]

    def plan(self, others: TablePlan) -> TablePlan:
        """Added to the plan of the table's other source."""
        kept = self._kept()
        return replace(
            others,
            total=others.total + sum(len(job.sizes) for job in self.jobs),
            cached=others.cached + len(kept),
            to_make=others.to_make + sum(len(job.sizes) for job in self._to_do(kept)),
        )

    def build(self, make: Make, limit: int | None) -> BuildResult:
        kept = self._kept()
        made = self._make(make, self._to_do(kept)[:limit])
        rows = kept | made
        groups = {row_id: job.order.group for job in self.jobs for row_id in job.sizes}
        missing = (Outcome("build", row_id, "not_built") for row_id in groups if row_id not in rows)
        in_order = [rows[row_id] for row_id in groups if row_id in rows]
        return BuildResult(in_order, len(made), len(kept), tuple(missing), groups)

    def _kept(self) -> dict[str, Row]:
        """The rows that are stored as the spec wants them, with whole images."""
        kept, images = {}, CONTENT[self.table].images
        for job in self.jobs:
            for row_id in job.sizes:
                row = self.workspace.record(SCENE_ROWS.of(self.table), job.recipe(row_id))
                if row and all(self.workspace.holds(row[column]) for column in images):
                    kept[row_id] = row
        return kept

    def _to_do(self, kept: Mapping[str, Row]) -> list[SceneJob]:
        """The first scene of every kind leads, so that a limited build shows them all."""
        excluded, jobs = self.file.spec.exclude.items, []
        for job in self.jobs:
            sizes = {
                i: size for i, size in job.sizes.items() if i not in kept and i not in excluded
            }
            if sizes and job.order.group not in excluded:
                jobs.append(replace(job, sizes=sizes))
        return sorted(jobs, key=lambda job: job.order.index)

    def _make(self, make: Make, jobs: Sequence[SceneJob]) -> dict[str, Row]:
        made, unsaved = {}, {}
        work = partial(_work, make, self.workspace.root)
        with (
            process_pool(len(jobs) >= WORTH_PROCESSES) as run,
            # Closing it waits for the jobs in flight, which must end before their processes do.
            closing(parallel_map(partial(run, work), jobs, f"Drawing {self.table}")) as results,
        ):
            try:
                for job, rows in zip(jobs, results, strict=True):
                    for row_id, row in rows.items():
                        made[row_id] = unsaved[job.recipe(row_id)] = self._names(job, row_id) | row
                    if len(unsaved) >= SAVE_EVERY:
                        self.workspace.put_records(SCENE_ROWS.of(self.table), unsaved)
                        unsaved = {}
            finally:
                self.workspace.put_records(SCENE_ROWS.of(self.table), unsaved)
        return made

    def _names(self, job: SceneJob, row_id: str) -> Row:
        order, size = job.order, job.sizes[row_id]
        return {
            CONTENT[self.table].id: row_id,
            "group_id": order.group,
            "source": "table" if order.entry.data else "scene",
            "kind": order.entry.kind,
            "edit": order.edit,
            "size": f"{SIZES.index(size) + 1}-{size}",
        }


def _work(make: Make, root: Path, job: SceneJob) -> dict[str, Row]:
    """Stores files only: the ledger is for the process that opened the workspace."""
    with closing(sqlite3.connect(":memory:")) as no_ledger:
        try:
            return make(compose(job.order), job, Workspace(root, no_ledger))
        except InputError as error:
            raise InputError(error.what, f"{job.where}, {error.where}", error.fix) from None


def orders(
    file: SpecFile, table: TableName, sets: Sequence[SceneSet]
) -> Iterator[tuple[Order, str]]:
    """Each scene, with the place in the spec that asks for it."""
    for at, entry in enumerate(sets):
        where = file.where(table, "scenes", at)
        for edit in entry.chosen_edits:
            for index in range(entry.count):
                yield Order(file.spec.seed, entry, edit, index), where
