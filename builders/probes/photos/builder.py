"""Plans and builds the probes on photographs."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from venire._util.errors import InputError, combine_errors
from venire._util.hashing import digest
from venire._util.parallel import parallel_map
from venire._util.text import abbreviate_list
from venire.builders.build_result import BuildResult, Row, TablePlan, first_groups
from venire.builders.probes.photos.editing import Editing
from venire.builders.probes.photos.exact import CUT_BY_BOX, exact_probe
from venire.builders.probes.photos.raters import check_raters, items_of
from venire.builders.probes.photos.requests import (
    Made,
    ProbeRequest,
    keep_probes,
    requested_probes,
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


class _Work:
    """What stands, and what is to do. Every region that is to be edited has been checked."""

    def __init__(
        self, file: SpecFile, workspace: Workspace, cluster: Cluster | None = None
    ) -> None:
        assert file.spec.probes
        assert file.spec.probes.photos
        photos = file.spec.probes.photos
        if photos.raters:
            check_raters(file, photos)
        self.editing = Editing(file, photos, workspace, cluster) if photos.editor else None
        self.wanted = requested_probes(file, photos, self.editing and self.editing.identity())
        self.stored = stored_probes(file, self.wanted, workspace)
        excluded = file.spec.exclude.items
        missing = [probe for probe in self.wanted if probe.edit.id not in self.stored.standing]
        asked = [probe for probe in missing if probe.edit.id not in excluded]
        self.groups = {probe.edit.id: probe.edit.id for probe in self.wanted}
        self.groups |= {name: self.stored.before[name]["group_id"] for name in self.stored.standing}
        self.groups |= _each(lambda probe: probe.region().group, asked, "Reading photographs")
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
    work, cost = _Work(file, workspace), None
    _each(lambda probe: exact_probe(probe, digest), work.exact, "Trying edits")
    to_make, cached = len(work.exact), len(work.stored.standing)
    if editing := work.editing:
        editing.take_up(work.instructed, digest)
        cost = editing.cost(list(editing.talks))
        to_make += sum(talk.waiting is not None for talk in editing.talks.values())
        cached += sum(bool(talk.result and talk.result.row) for talk in editing.talks.values())
    return TablePlan(len(work.wanted), cached, to_make, cost, tuple(work.notes()))


def build(
    file: SpecFile, workspace: Workspace, limit: int | None, cluster: Cluster | None
) -> BuildResult:
    work = _Work(file, workspace, cluster)
    editing, groups = work.editing, work.groups
    if editing:
        editing.take_up(work.instructed, workspace.put)
    talks = editing.talks if editing else {}
    # A probe that is half paid for comes before a new one.
    waiting = sorted((n for n in talks if talks[n].waiting), key=lambda n: not talks[n].answers)
    queue = [*waiting, *(probe.edit.id for probe in work.exact)]
    chosen = first_groups((groups[name] for name in queue), limit)

    # The free edits go first, so that a mistake in them shows before any money is spent.
    exact = [probe for probe in work.exact if groups[probe.edit.id] in chosen]
    rows = _each(lambda probe: exact_probe(probe, workspace.put), exact, "Editing photographs")
    new = {name: Made(row, []) for name, row in rows.items()}
    keep_probes(work.wanted, new, workspace)
    if not editing:
        return _part(file, work, new)
    stopped = editing.finish([name for name in waiting if groups[name] in chosen])
    edited = {name: talk.result for name, talk in talks.items() if talk.result}
    keep_probes(work.wanted, edited, workspace)
    part = _part(file, work, new | edited)
    notes = (*part.notes, *(editing.easel.notes() if editing.calls else ()))
    return replace(
        part, calls=editing.calls, spent_usd=editing.spent_usd, stopped=stopped, notes=notes
    )


def _part(file: SpecFile, work: _Work, new: Mapping[str, Made]) -> BuildResult:
    done = work.stored.standing | dict(new)
    rows: list[Row] = []
    to_rate: list[Row] = []
    outcomes: list[Outcome] = []
    for edit in (probe.edit for probe in work.wanted):
        made = done.get(edit.id, Made(None, [Outcome("build", edit.id, "not_built")]))
        outcomes += made.outcomes
        if made.row:
            rows.append(made.row)
            if made.row.get("verified") == SEE_RATINGS:
                to_rate += items_of(edit, made.row, file.spec.languages)
    count = sum(bool(m.row) and m.row != work.stored.before.get(n) for n, m in new.items())
    notes = work.notes()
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
        groups=work.groups,
        held=tuple(work.stored.held),
        to_rate=to_rate,
        notes=tuple(notes),
    )


def _each(
    work: Callable[[ProbeRequest], T], probes: Sequence[ProbeRequest], label: str
) -> dict[str, T]:
    """By probe id. All mistakes are reported together, each with its place in the spec."""

    def attempt(probe: ProbeRequest) -> T | InputError:
        try:
            return work(probe)
        except InputError as error:
            return InputError(f"{probe.edit.id}: {error.what}", probe.where, error.fix)

    names = (probe.edit.id for probe in probes)
    results = dict(zip(names, parallel_map(attempt, probes, label), strict=True))
    if problems := [result for result in results.values() if isinstance(result, InputError)]:
        raise combine_errors(problems, "Some edits cannot be made")
    return {name: one for name, one in results.items() if not isinstance(one, InputError)}
