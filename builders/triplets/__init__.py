"""Plans and builds the triplets table, from scenes and from a dataset."""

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
    return _batch(file, workspace).plan(written.plan(file, workspace))


def build_triplets(
    file: SpecFile, workspace: Workspace, limit: int | None, cluster: Cluster | None
) -> BuildResult:
    drawn = _batch(file, workspace).build(draw_triplet, limit)
    return join_results("triplets", drawn, written.build(file, workspace, limit, cluster))


def _batch(file: SpecFile, workspace: Workspace) -> SceneBatch:
    triplets = file.spec.triplets or Triplets()
    sizes = [size for size in SIZES if size in triplets.sizes]
    jobs = [
        SceneJob(request, {f"{request.id}-triplet": sizes[request.index % len(sizes)]}, where)
        for request, where in puzzle_requests(file, "triplets", triplets.scenes)
    ]
    return SceneBatch("triplets", file, workspace, jobs)
