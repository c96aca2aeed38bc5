"""Plans and builds the probes table, from scenes and from photographs."""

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
    return _batch(file, workspace).plan(photos.plan(file, workspace))


def build_probes(
    file: SpecFile, workspace: Workspace, limit: int | None, cluster: Cluster | None
) -> BuildResult:
    drawn = _batch(file, workspace).build(draw_probes, limit)
    return join_results("probes", drawn, photos.build(file, workspace, limit, cluster))


def _batch(file: SpecFile, workspace: Workspace) -> SceneBatch:
    probes = file.spec.probes or Probes()
    sizes = [size for size in SIZES if size in probes.sizes]
    jobs = [
        SceneJob(request, {f"{request.id}-{size}": size for size in sizes}, where)
        for request, where in puzzle_requests(file, "probes", probes.scenes)
    ]
    return SceneBatch("probes", file, workspace, jobs)
