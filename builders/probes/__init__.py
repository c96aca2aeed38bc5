"""Plans and builds the probes table, from scenes, photographs, datasets and ready-made edits."""

from functools import partial, reduce

from venire.builders.build_result import BuildResult, TablePlan, join_plans, join_results
from venire.builders.probes import imported, proposed
from venire.builders.probes.charts import builder as charts
from venire.builders.probes.drawn import draw_probes
from venire.builders.probes.photos import builder as photos
from venire.builders.probes.photos.requests import AT
from venire.builders.scenes.batch import SceneBatch, SceneJob, puzzle_requests
from venire.providers.cluster import Cluster
from venire.specs.loader import SpecFile
from venire.specs.probes import Probes
from venire.specs.puzzles import SIZES
from venire.workspace.store import Workspace

_DATASET_EDITS = {"swap-labels": charts, "model": proposed}


def plan_probes(file: SpecFile, workspace: Workspace) -> TablePlan:
    probes, plans = file.spec.probes or Probes(), []
    if probes.imported:
        plans.append(imported.plan(file, probes.imported, workspace))
    if probes.photos:
        plans.append(photos.plan(file, probes.photos, AT, workspace))
    if probes.dataset:
        plans.append(_DATASET_EDITS[probes.dataset.edit].plan(file, probes.dataset, workspace))
    return _batch(file, workspace).plan(join_plans(plans))


def build_probes(
    file: SpecFile, workspace: Workspace, limit: int | None, cluster: Cluster | None
) -> BuildResult:
    # What is free comes first, so that a mistake in it shows before any money is spent.
    probes = file.spec.probes or Probes()
    results = [_batch(file, workspace).build(draw_probes, limit)]
    if probes.imported:
        results.append(imported.build(file, probes.imported, workspace))
    if probes.photos:
        results.append(photos.build(file, probes.photos, AT, workspace, limit, cluster))
    if dataset := probes.dataset:
        results.append(_DATASET_EDITS[dataset.edit].build(file, dataset, workspace, limit, cluster))
    return reduce(partial(join_results, "probes"), results)


def _batch(file: SpecFile, workspace: Workspace) -> SceneBatch:
    probes = file.spec.probes or Probes()
    sizes = [size for size in SIZES if size in probes.sizes]
    jobs = [
        SceneJob(request, {f"{request.id}-{size}": size for size in sizes}, where)
        for request, where in puzzle_requests(file, "probes", probes.scenes)
    ]
    return SceneBatch("probes", file, workspace, jobs)
