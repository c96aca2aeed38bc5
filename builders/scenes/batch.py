"""Builds the rows of probes or triplets that come from scenes, and caches them as it goes."""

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
from venire.builders.scenes.puzzles import PUZZLES_VERSION, Puzzle, PuzzleRequest, compose
from venire.builders.scenes.renderer import RENDERER_VERSION
from venire.specs.loader import SpecFile
from venire.specs.puzzles import SIZES, SceneSet, Size
from venire.tables import CONTENT, Outcome, TableName
from venire.workspace.records.building import SCENE_ROWS
from venire.workspace.store import Workspace

SAVE_EVERY = 30  # rows: the most that a killed build has to draw again
WORTH_PROCESSES = 200  # scenes: for fewer, starting worker processes takes longer than it saves


@dataclass(frozen=True)
class SceneJob:
    """One scene, and the rows to make from it."""

    request: PuzzleRequest
    sizes: Mapping[str, Size]  # by the row's id
    where: str
    version: int = 1  # of the way in which its rows are made from the scene

    def cache_key(self, row_id: str) -> str:
        request, entry = self.request, self.request.entry
        data = [(row.label, row.value) for row in entry.data]
        scene = (request.seed, request.id, entry.kind, entry.title, entry.unit, data)
        later = (self.version,) if self.version > 1 else ()  # stored keys of the first have none
        return fingerprint(RENDERER_VERSION, PUZZLES_VERSION, scene, self.sizes[row_id], *later)


MakeRows = Callable[[Puzzle, SceneJob, Workspace], dict[str, Row]]  # returns rows by id


@dataclass(frozen=True)
class SceneBatch:
    """All the scene jobs of one table."""

    table: TableName
    file: SpecFile
    workspace: Workspace
    jobs: Sequence[SceneJob]

    def plan(self, others: TablePlan) -> TablePlan:
        """The plan of the table's other source, with these rows added."""
        cached = self._cached()
        return replace(
            others,
            total=others.total + sum(len(job.sizes) for job in self.jobs),
            cached=others.cached + len(cached),
            to_make=others.to_make + sum(len(job.sizes) for job in self._pending(cached)),
        )

    def build(self, make: MakeRows, limit: int | None) -> BuildResult:
        cached = self._cached()
        made = self._make(make, self._pending(cached)[:limit])
        rows = cached | made
        groups = {row_id: job.request.group for job in self.jobs for row_id in job.sizes}
        missing = (Outcome("build", row_id, "not_built") for row_id in groups if row_id not in rows)
        in_order = [rows[row_id] for row_id in groups if row_id in rows]
        return BuildResult(in_order, len(made), len(cached), tuple(missing), groups)

    def _cached(self) -> dict[str, Row]:
        """The stored rows that match the spec and whose images are intact."""
        cached, images = {}, CONTENT[self.table].images
        for job in self.jobs:
            for row_id in job.sizes:
                row = self.workspace.record(SCENE_ROWS.of(self.table), job.cache_key(row_id))
                if row and all(self.workspace.holds(row[column]) for column in images):
                    cached[row_id] = row
        return cached

    def _pending(self, cached: Mapping[str, Row]) -> list[SceneJob]:
        """The jobs left to do. Each kind's first scene leads, so a limited build shows them all."""
        excluded, jobs = self.file.spec.exclude.items, []
        for job in self.jobs:
            needed = (i for i in job.sizes if i not in cached and i not in excluded)
            sizes = {row_id: job.sizes[row_id] for row_id in needed}
            if sizes and job.request.group not in excluded:
                jobs.append(replace(job, sizes=sizes))
        return sorted(jobs, key=lambda job: job.request.index)

    def _make(self, make: MakeRows, jobs: Sequence[SceneJob]) -> dict[str, Row]:
        made, unsaved = {}, {}
        save = partial(self.workspace.put_records, SCENE_ROWS.of(self.table))
        work = partial(_run_job, make, self.workspace.root)
        with (
            process_pool(len(jobs) >= WORTH_PROCESSES) as run,
            # Closing it waits for the jobs in flight, which must end before their processes do.
            closing(parallel_map(partial(run, work), jobs, f"Drawing {self.table}")) as results,
        ):
            try:
                for job, rows in zip(jobs, results, strict=True):
                    for row_id, row in rows.items():
                        made[row_id] = self._id_columns(job, row_id) | row
                        unsaved[job.cache_key(row_id)] = made[row_id]
                    if len(unsaved) >= SAVE_EVERY:
                        save(unsaved)
                        unsaved = {}
            finally:
                save(unsaved)
        return made

    def _id_columns(self, job: SceneJob, row_id: str) -> Row:
        request, size = job.request, job.sizes[row_id]
        return {
            CONTENT[self.table].id: row_id,
            "group_id": request.group,
            "source": "table" if request.entry.data else "scene",
            "kind": request.entry.kind,
            "edit": request.edit,
            "size": f"{SIZES.index(size) + 1}-{size}",
        }


def _run_job(make: MakeRows, root: Path, job: SceneJob) -> dict[str, Row]:
    """Run a job, storing only files: the process that opened the workspace owns the ledger."""
    with closing(sqlite3.connect(":memory:")) as no_ledger:
        try:
            return make(compose(job.request), job, Workspace(root, no_ledger))
        except InputError as error:
            raise InputError(error.what, f"{job.where}, {error.where}", error.fix) from None


def puzzle_requests(
    file: SpecFile, table: TableName, sets: Sequence[SceneSet]
) -> Iterator[tuple[PuzzleRequest, str]]:
    """Each scene, with the place in the spec that asks for it."""
    for at, entry in enumerate(sets):
        where = file.where(table, "scenes", at)
        for edit in entry.chosen_edits:
            for index in range(entry.count):
                yield PuzzleRequest(file.spec.seed, entry, edit, index), where
