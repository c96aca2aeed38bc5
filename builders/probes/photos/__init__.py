"""Probes on the user's photographs."""

from venire.builders.parts import Part, PartPlan
from venire.core.workspace import Workspace
from venire.specs.loader import SpecFile


def plan(file: SpecFile, workspace: Workspace) -> PartPlan:
    return PartPlan(0, 0, 0)


def build(file: SpecFile, workspace: Workspace, limit: int | None) -> Part:
    return Part([], 0, 0)
