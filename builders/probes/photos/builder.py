"""Plans and builds the probes on photographs."""

import json
from collections.abc import Callable, Mapping, Sequence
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
    ProbeRequest,
    ProbeResult,
    requested_probes,
    save_probes,
    stored_probes,
)
from venire.providers.cluster import Cluster
from venire.specs.loader import SpecFile
from venire.tables import Outcome
from venire.validation.gates.probes.verified import REFUTED, SEE_RATINGS, UNVERIFIED
from venire.workspace.store import Workspace

T = TypeVar("T")

_ADVICE = {
    UNVERIFIED: "Unverified until a `verifier` or `raters` check them: {}.",
    REFUTED: "No attempt passed the verifier, so the last is kept for you to look at: {}.",
}


class _ProbeDiff:
    """The spec's probes, sorted into the cached and those to make, whose regions are checked."""

    def __init__(self, file: SpecFile, workspace: Workspace, cluster: Cluster | None) -> None:
        assert file.spec.probes
        assert file.spec.probes.photos
        photos = file.spec.probes.photos
        if photos.raters:
            check_raters(file, photos)
        self.model_edits = ModelEdits(file, photos, workspace, cluster) if photos.editor else None
        models = self.model_edits and self.model_edits.identity()
        self.requests = requested_probes(file, photos, models)
        self.stored = stored_probes(file, self.requests, workspace)
        excluded = file.spec.exclude.items
        missing = [probe for probe in self.requests if probe.edit.id not in self.stored.cached]
        asked = [probe for probe in missing if probe.edit.id not in excluded]
        self.groups = {probe.edit.id: probe.edit.id for probe in self.requests}
        self.groups |= {name: self.stored.before[name]["group_id"] for name in self.stored.cached}
        self.groups |= _map_probes(lambda probe: probe.region().group, asked, "Reading photographs")
        to_do = [probe for probe in asked if self.groups[probe.edit.id] not in excluded]
        self.exact = [probe for probe in to_do if probe.edit.edit != "instruction"]
        self.instructed = [probe for probe in to_do if probe.edit.edit == "instruction"]

    def notes(self) -> list[str]:
        if not self.stored.held:
            return []
        return [
            "Changed in the spec, but kept because they are rated: "
            f"{abbreviate_list(self.stored.held)}. Raise their `redo` to make them anew, which "
            "makes their ratings stale."
        ]


def plan(file: SpecFile, workspace: Workspace) -> TablePlan:
    diff, cost = _ProbeDiff(file, workspace, None), None
    _map_probes(partial(exact_probe, store=digest), diff.exact, "Trying edits")
    to_make, cached = len(diff.exact), len(diff.stored.cached)
    if model_edits := diff.model_edits:
        model_edits.start(diff.instructed, digest)
        cost = model_edits.cost()
        to_make += len(model_edits.unfinished())
        cached += sum(bool(result.row) for result in model_edits.results().values())
    return TablePlan(len(diff.requests), cached, to_make, cost, tuple(diff.notes()))


def build(
    file: SpecFile, workspace: Workspace, limit: int | None, cluster: Cluster | None
) -> BuildResult:
    diff = _ProbeDiff(file, workspace, cluster)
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
    if not model_edits:
        return _build_result(file, diff, new)
    stopped = model_edits.run([probe for probe in waiting if groups[probe.edit.id] in chosen])
    edited = model_edits.results()
    save_probes(diff.requests, edited, workspace)
    result = _build_result(file, diff, new | edited)
    calls = sum(client.calls for client in model_edits.clients)
    spent_usd = sum(client.spent_usd for client in model_edits.clients)
    notes = (*result.notes, *(model_edits.editor.notes() if calls else ()))
    return replace(result, calls=calls, spent_usd=spent_usd, stopped=stopped, notes=notes)


def _build_result(file: SpecFile, diff: _ProbeDiff, new: Mapping[str, ProbeResult]) -> BuildResult:
    done = diff.stored.cached | dict(new)
    rows: list[Row] = []
    to_rate: list[Row] = []
    outcomes: list[Outcome] = []
    for edit in (probe.edit for probe in diff.requests):
        made = done.get(edit.id, ProbeResult(None, [Outcome("build", edit.id, "not_built")]))
        outcomes += made.outcomes
        if made.row:
            rows.append(made.row)
            if made.row.get("verified") == SEE_RATINGS:
                to_rate += items_of(edit, made.row, file.spec.languages)
    count = sum(bool(m.row) and m.row != diff.stored.before.get(n) for n, m in new.items())
    notes = diff.notes()
    for status, advice in _ADVICE.items():
        if names := [row["probe_id"] for row in rows if row.get("verified") == status]:
            notes.append(advice.format(abbreviate_list(names)))
    if cut := [row["probe_id"] for row in rows if CUT_BY_BOX in json.loads(row["provenance"])]:
        notes.append(
            f"The box cuts through the colour in {abbreviate_list(cut)}. If part of the subject "
            "has kept its colour, widen the box or give a mask."
        )
    return BuildResult(
        rows=rows,
        made=count,
        cached=len(rows) - count,
        outcomes=tuple(outcomes),
        groups=diff.groups,
        to_rate=to_rate,
        notes=tuple(notes),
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
