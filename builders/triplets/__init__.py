"""From the spec's `triplets` to their table."""

from venire.builders.parts import Part, PartPlan, joined_parts
from venire.builders.scenes.batch import Batch, Job, orders
from venire.builders.triplets import written
from venire.builders.triplets.drawn import draw_triplet
from venire.core.workspace import Workspace
from venire.providers.cluster import Cluster
from venire.specs.loader import SpecFile
from venire.specs.puzzles import SIZES
from venire.specs.triplets import Triplets


def plan_triplets(file: SpecFile, workspace: Workspace) -> PartPlan:
    triplets = file.spec.triplets or Triplets()
    others = written.plan(file, workspace) if triplets.written else PartPlan(0, 0, 0)
    return _batch(file, triplets, workspace).plan(others)


def build_triplets(
    file: SpecFile, workspace: Workspace, limit: int | None, cluster: Cluster | None
) -> Part:
    triplets = file.spec.triplets or Triplets()
    drawn = _batch(file, triplets, workspace).build(draw_triplet, limit)
    others = written.build(file, workspace, limit, cluster) if triplets.written else Part([], 0, 0)
    return joined_parts("triplets", drawn, others)


def _batch(file: SpecFile, triplets: Triplets, workspace: Workspace) -> Batch:
    sizes = [size for size in SIZES if size in triplets.sizes]
    jobs = [
        Job(order, {f"{order.id}-triplet": sizes[order.index % len(sizes)]}, where)
        for order, where in orders(file, "triplets", triplets.scenes)
    ]
    return Batch("triplets", file, workspace, jobs)
