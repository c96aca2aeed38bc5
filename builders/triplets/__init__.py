"""Plans and builds the triplets table, from scenes and from a dataset."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from venire._util.text import pluralize
from venire.builders.build_result import BuildResult, TablePlan, join_results
from venire.builders.scenes.batch import SceneBatch, SceneJob, puzzle_requests
from venire.builders.scenes.puzzles import compose
from venire.builders.triplets.drawn import OWN_VALUES, SHARED_FACT, draw_triplet, triplet_texts
from venire.builders.triplets.written import builder as written
from venire.providers.cluster import Cluster
from venire.specs.loader import SpecFile
from venire.specs.puzzles import SIZES
from venire.specs.triplets import Triplets
from venire.study.base_release import base_table
from venire.study.judgment_status import current_judgments
from venire.tables import CONTENT
from venire.validation.gates.probes.stated_values import sharing_a_fact
from venire.workspace.records.building import SCENE_ROWS
from venire.workspace.store import Workspace


def plan_triplets(file: SpecFile, workspace: Workspace) -> TablePlan:
    batch = _batch(file, workspace)
    plan = batch.plan(written.plan(file, workspace))
    return replace(plan, notes=(*plan.notes, *_replacement_notes(batch)))


def build_triplets(
    file: SpecFile, workspace: Workspace, limit: int | None, cluster: Cluster | None
) -> BuildResult:
    drawn = _batch(file, workspace).build(draw_triplet, limit)
    return join_results("triplets", drawn, written.build(file, workspace, limit, cluster))


def _batch(file: SpecFile, workspace: Workspace) -> SceneBatch:
    triplets = file.spec.triplets or Triplets()
    sizes = [size for size in SIZES if size in triplets.sizes]
    base = base_table(file.spec, "triplets", workspace)
    in_base = dict(zip(base["triplet_id"], base["misreasoned"], strict=True))
    jobs = []
    for request, where in puzzle_requests(file, "triplets", triplets.scenes):
        wanted = {f"{request.id}-triplet": sizes[request.index % len(sizes)]}
        job = SceneJob(request, wanted, where, SHARED_FACT)
        keep = not triplets.replace_shared_facts and _exists(job, in_base, workspace)
        jobs.append(job if keep else replace(job, version=OWN_VALUES))
    return SceneBatch("triplets", file, workspace, jobs)


def _exists(job: SceneJob, in_base: Mapping[str, str], workspace: Workspace) -> bool:
    """Whether the workspace or the base has this very triplet, which may have been judged."""
    (name,) = job.sizes
    if workspace.record(SCENE_ROWS.of("triplets"), job.cache_key(name)):
        return True
    return name in in_base and (
        in_base[name] == triplet_texts(compose(job.request), job)["misreasoned"]
    )


def _replacement_notes(batch: SceneBatch) -> Iterator[str]:
    """What `replace_shared_facts` does beyond the build's own cost."""
    spec, workspace = batch.file.spec, batch.workspace
    if not (spec.triplets and spec.triplets.replace_shared_facts):
        return
    tables = {name: workspace.table(name) for name in CONTENT}
    triplets, shared = tables["triplets"], set(sharing_a_fact(tables["triplets"]))
    defined = {name for job in batch.jobs for name in job.sizes}
    if spec.triplets.written:
        defined.update(triplets.loc[triplets["source"].eq("written"), "triplet_id"])
    if replaced := shared & defined:
        yield f"This replaces {pluralize(len(replaced), 'triplet')} with a shared fact."
        judged = current_judgments(spec, tables, workspace.table("judgments"))["item_id"]
        if lost := int(judged.isin(replaced).sum()):
            yield f"{pluralize(lost, 'judgment')} of them will stop counting: judge them again."
    if inherited := (shared - defined) & set(base_table(spec, "triplets", workspace)["triplet_id"]):
        yield (
            f"The base has {pluralize(len(inherited), 'triplet')} with a shared fact that this "
            "spec does not define. To replace those too, copy the base's `triplets` section."
        )
