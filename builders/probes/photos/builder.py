"""Plans and builds the probes on photographs."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from venire._util.errors import InputError, combine_errors
from venire._util.hashing import digest
from venire._util.parallel import parallel_map
from venire._util.text import abbreviate_list
from venire.builders.build_result import BuildResult, Row, TablePlan, first_groups
from venire.builders.probes.photos.exact import CUT_BY_BOX, exact_probe
from venire.builders.probes.photos.model_edits import ModelEdits
from venire.builders.probes.photos.raters import check_raters, items_of
from venire.builders.probes.photos.requests import (
    AT,
    ProbeRequest,
    ProbeResult,
    cached_probes,
    requested_probes,
    save_probes,
)
from venire.providers.cluster import Cluster
from venire.specs.loader import SpecFile
from venire.specs.photo_probes import PhotoProbes
from venire.tables import Outcome
from venire.validation.gates.probes.verified import REFUTED, SEE_RATINGS, UNVERIFIED
from venire.workspace.records.building import PHOTO_PROBES
from venire.workspace.store import Workspace

T = TypeVar("T")

_HELD = (
    "Changed in the spec, but kept because they are rated: {}. "
    "Raise their `redo` to make them anew, which makes their ratings stale."
)
_ADVICE = {
    UNVERIFIED: "Unverified until a `verifier` or `raters` check them: {}.",
    REFUTED: "No attempt passed the verifier, so the last is kept for you to look at: {}.",
}


class _ProbeDiff:
    """The spec's probes, sorted into the cached and those to make, whose regions are checked."""

    def __init__(
        self,
        file: SpecFile,
        photos: PhotoProbes,
        at: tuple[str, str],
        workspace: Workspace,
        cluster: Cluster | None,
    ) -> None:
        if at == AT and not photos.edits:
            raise InputError("`photos` has no edits.", file.where(*AT), "List them under `edits`.")
        if photos.raters:
            check_raters(file, photos)
        self.model_edits = (
            ModelEdits(file, photos, at, workspace, cluster) if photos.editor else None
        )
        models = self.model_edits and self.model_edits.identity()
        self.requests = requested_probes(file, photos, at, models)
        self.cached = cached_probes(file, self.requests, workspace)
        excluded = file.spec.exclude.items
        skipped = {*self.cached, *excluded}
        asked = [probe for probe in self.requests if probe.edit.id not in skipped]
        self.groups = {probe.edit.id: probe.edit.id for probe in self.requests}
        self.groups |= {name: record.row["group_id"] for name, record in self.cached.items()}
        self.groups |= _map_probes(lambda probe: probe.region().group, asked, "Reading photographs")
        to_do = [probe for probe in asked if self.groups[probe.edit.id] not in excluded]
        self.exact = [probe for probe in to_do if probe.edit.edit != "instruction"]
        self.instructed = [probe for probe in to_do if probe.edit.edit == "instruction"]

    def notes(self) -> list[str]:
        recipes = {probe.edit.id: probe.recipe for probe in self.requests}
        held = [name for name, record in self.cached.items() if record.recipe != recipes[name]]
        return [_HELD.format(abbreviate_list(held))] if held else []


def plan(
    file: SpecFile, photos: PhotoProbes, at: tuple[str, str], workspace: Workspace
) -> TablePlan:
    """`at` is the place of `photos` in the spec, or of the dataset that they were proposed for."""
    diff, cost = _ProbeDiff(file, photos, at, workspace, None), None
    _map_probes(partial(exact_probe, store=digest), diff.exact, "Trying edits")
    to_make, cached = len(diff.exact), len(diff.cached)
    if model_edits := diff.model_edits:
        model_edits.start(diff.instructed, digest)
        cost = model_edits.cost()
        to_make += len(model_edits.unfinished())
        cached += sum(bool(result.row) for result in model_edits.results().values())
    return TablePlan(len(diff.requests), cached, to_make, cost, tuple(diff.notes()))


def build(
    file: SpecFile,
    photos: PhotoProbes,
    at: tuple[str, str],
    workspace: Workspace,
    limit: int | None,
    cluster: Cluster | None,
) -> BuildResult:
    diff = _ProbeDiff(file, photos, at, workspace, cluster)
    before = {name: record.row for name, record in workspace.records(PHOTO_PROBES).items()}
    model_edits, groups = diff.model_edits, diff.groups
    if model_edits:
        model_edits.start(diff.instructed, workspace.put)
    waiting = model_edits.unfinished() if model_edits else []
    queue = [probe.edit.id for probe in waiting] + [probe.edit.id for probe in diff.exact]
    chosen = first_groups((groups[name] for name in queue), limit)

    # The free edits go first, so that a mistake in them shows before any money is spent.
    exact = [probe for probe in diff.exact if groups[probe.edit.id] in chosen]
    rows = _map_probes(partial(exact_probe, store=workspace.put), exact, "Editing photographs")
    new = {name: ProbeResult(row, []) for name, row in rows.items()}
    save_probes(diff.requests, new, workspace)
    paid = BuildResult()
    if model_edits:
        paid = model_edits.run([probe for probe in waiting if groups[probe.edit.id] in chosen])
        save_probes(diff.requests, model_edits.results(), workspace)
        new |= model_edits.results()

    built, to_rate, outcomes, stored = [], [], [], workspace.records(PHOTO_PROBES)
    for edit in photos.edits:
        result = new.get(edit.id) or diff.cached.get(edit.id)
        outcomes += result.outcomes if result else [Outcome("build", edit.id, "not_built")]
        if result and result.row:
            built.append({**result.row, "recipe": stored[edit.id].recipe})
            if result.row.get("verified") == SEE_RATINGS:
                to_rate += items_of(edit, result.row, file.spec.languages)
    made = sum(bool(one.row) and one.row != before.get(name) for name, one in new.items())
    return replace(
        paid,
        rows=built,
        made=made,
        cached=len(built) - made,
        outcomes=tuple(outcomes),
        groups=groups,
        to_rate=to_rate,
        notes=(*diff.notes(), *_advice(built), *paid.notes),
    )


def _advice(rows: list[Row]) -> Iterator[str]:
    for status, advice in _ADVICE.items():
        if names := [row["probe_id"] for row in rows if row.get("verified") == status]:
            yield advice.format(abbreviate_list(names))
    if cut := [row["probe_id"] for row in rows if CUT_BY_BOX in json.loads(row["provenance"])]:
        yield (
            f"The box cuts through the colour in {abbreviate_list(cut)}. If part of the subject "
            "has kept its colour, widen the box or give a mask."
        )


def _map_probes(
    function: Callable[[ProbeRequest], T], probes: Sequence[ProbeRequest], label: str
) -> dict[str, T]:
    """Results by probe id. All mistakes are reported together, each with its place in the spec."""

    def attempt(probe: ProbeRequest) -> T | InputError:
        try:
            return function(probe)
        except InputError as error:
            return InputError(f"{probe.edit.id}: {error.what}", probe.where, error.fix)

    names = (probe.edit.id for probe in probes)
    results = dict(zip(names, parallel_map(attempt, probes, label), strict=True))
    if problems := [result for result in results.values() if isinstance(result, InputError)]:
        raise combine_errors(problems, "Some edits cannot be made")
    return {name: one for name, one in results.items() if not isinstance(one, InputError)}
