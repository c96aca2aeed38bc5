"""From the spec's `probes` to their table."""

from venire.builders.parts import Part, PartPlan, joined_parts
from venire.builders.probes import photos
from venire.builders.probes.drawn import draw_probes
from venire.builders.scenes.batch import Batch, Job, orders
from venire.core.workspace import Workspace
from venire.providers.cluster import Cluster
from venire.specs.loader import SpecFile
from venire.specs.probes import Probes
from venire.specs.puzzles import SIZES


def plan_probes(file: SpecFile, workspace: Workspace) -> PartPlan:
    probes = file.spec.probes or Probes()
    others = photos.plan(file, workspace) if probes.photos else PartPlan(0, 0, 0)
    return _batch(file, probes, workspace).plan(others)


def build_probes(
    file: SpecFile, workspace: Workspace, limit: int | None, cluster: Cluster | None
) -> Part:
    probes = file.spec.probes or Probes()
    drawn = _batch(file, probes, workspace).build(draw_probes, limit)
    others = photos.build(file, workspace, limit, cluster) if probes.photos else Part([], 0, 0)
    return joined_parts("probes", drawn, others)


def _batch(file: SpecFile, probes: Probes, workspace: Workspace) -> Batch:
    jobs = [
        Job(order, {f"{order.id}-{size}": size for size in SIZES if size in probes.sizes}, where)
        for order, where in orders(file, "probes", probes.scenes)
    ]
    return Batch("probes", file, workspace, jobs)
