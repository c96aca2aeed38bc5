"""From the spec's `triplets` to their table."""

from venire.builders.build_result import BuildResult, TablePlan, join_results
from venire.builders.scenes.batch import SceneBatch, SceneJob, puzzle_requests
from venire.builders.triplets.drawn import draw_triplet
from venire.builders.triplets.written import builder as written
from venire.providers.cluster import Cluster
from venire.specs.loader import SpecFile
from venire.specs.puzzles import SIZES
from venire.specs.triplets import Triplets
from venire.workspace.store import Workspace


def plan_triplets(file: SpecFile, workspace: Workspace) -> TablePlan:
    triplets = file.spec.triplets or Triplets()
    others = written.plan(file, workspace) if triplets.written else TablePlan(0, 0, 0)
    return _batch(file, triplets, workspace).plan(others)


def build_triplets(
    file: SpecFile, workspace: Workspace, limit: int | None, cluster: Cluster | None
) -> BuildResult:
    triplets = file.spec.triplets or Triplets()
    drawn = _batch(file, triplets, workspace).build(draw_triplet, limit)
    others = (
        written.build(file, workspace, limit, cluster)
        if triplets.written
        else BuildResult([], 0, 0)
    )
    return join_results("triplets", drawn, others)


def _batch(file: SpecFile, triplets: Triplets, workspace: Workspace) -> SceneBatch:
    sizes = [size for size in SIZES if size in triplets.sizes]
    jobs = [
        SceneJob(request, {f"{request.id}-triplet": sizes[request.index % len(sizes)]}, where)
        for request, where in puzzle_requests(file, "triplets", triplets.scenes)
    ]
    return SceneBatch("triplets", file, workspace, jobs)
