"""What a build would do, cost and make stale, without doing any of it."""

from contextlib import nullcontext
from dataclasses import dataclass, field

from venire._util.display import displayed
from venire.builders.build_result import RowCounts
from venire.builders.pairs.renames import apply_renames, pending_renames
from venire.inference.cost import Cost, total_cost
from venire.specs.loader import SpecFile
from venire.study.content_kind import content_kinds
from venire.workspace.dry_run import dry_run_of
from venire.workspace.store import Workspace


@displayed
@dataclass(frozen=True)
class Plan(RowCounts):
    """The counts and the cost of the next build."""

    cached: int
    to_make: int
    stale: int  # ratings that count now, and will not after the build
    held: tuple[str, ...]  # rated items whose new image waits for `replace`
    stale_if_replaced: int  # further ratings that replacing those would make stale
    cost: Cost | None  # None where no model is called
    notes: tuple[str, ...]
    changing: tuple[str, ...] = ()  # items whose image the build may replace
    renamed: dict[str, str] = field(default_factory=dict)  # concepts' new ids, by the old


def plan_build(file: SpecFile, workspace: Workspace) -> Plan:
    renamed = pending_renames(file, workspace)
    with dry_run_of(workspace) if renamed else nullcontext(workspace) as planned:
        apply_renames(file.spec, renamed, planned)
        tables = {name: kind.plan(file, planned) for name, kind in content_kinds().items()}
    plans = tables.values()
    costs = [plan.cost for plan in plans if plan.cost]
    return Plan(
        rows={name: plan.total for name, plan in tables.items()},
        cached=sum(plan.cached for plan in plans),
        to_make=sum(plan.to_make for plan in plans),
        stale=sum(plan.stale for plan in plans),
        held=tuple(row_id for plan in plans for row_id in plan.held),
        stale_if_replaced=sum(plan.stale_if_replaced for plan in plans),
        cost=total_cost(*costs) if costs else None,
        notes=tuple(note for plan in plans for note in plan.notes),
        changing=tuple(row_id for plan in plans for row_id in plan.changing),
        renamed=renamed,
    )
