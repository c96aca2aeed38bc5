"""From the spec's `probes` to their table."""

from venire.builders.build_result import BuildResult, TablePlan, join_results
from venire.builders.probes.drawn import draw_probes
from venire.builders.probes.photos import builder as photos
from venire.builders.scenes.batch import SceneBatch, SceneJob, puzzle_requests
from venire.providers.cluster import Cluster
from venire.specs.loader import SpecFile
from venire.specs.probes import Probes
from venire.specs.puzzles import SIZES
from venire.workspace.store import Workspace


def plan_probes(file: SpecFile, workspace: Workspace) -> TablePlan:
    probes = file.spec.probes or Probes()
    others = photos.plan(file, workspace) if probes.photos else TablePlan(0, 0, 0)
    return _batch(file, probes, workspace).plan(others)


def build_probes(
    file: SpecFile, workspace: Workspace, limit: int | None, cluster: Cluster | None
) -> BuildResult:
    probes = file.spec.probes or Probes()
    drawn = _batch(file, probes, workspace).build(draw_probes, limit)
    others = (
        photos.build(file, workspace, limit, cluster) if probes.photos else BuildResult([], 0, 0)
    )
    return join_results("probes", drawn, others)


def _batch(file: SpecFile, probes: Probes, workspace: Workspace) -> SceneBatch:
    jobs = [
        SceneJob(
            request, {f"{request.id}-{size}": size for size in SIZES if size in probes.sizes}, where
        )
        for request, where in puzzle_requests(file, "probes", probes.scenes)
    ]
    return SceneBatch("probes", file, workspace, jobs)
