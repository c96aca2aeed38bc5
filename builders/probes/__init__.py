"""From the spec's `probes` to their table."""

from venire.builders.parts import Part, PartPlan
from venire.core.workspace import Workspace
from venire.specs.loader import SpecFile


def plan_probes(file: SpecFile, workspace: Workspace) -> PartPlan:
    return PartPlan(0, 0, 0)


def build_probes(file: SpecFile, workspace: Workspace, limit: int | None) -> Part:
    return Part([], 0, 0)
