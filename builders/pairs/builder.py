"""Draws pairs until each matches or has used its attempts, and estimates what that costs."""

from collections.abc import Collection, Sequence
from contextlib import nullcontext
from dataclasses import replace
from itertools import chain

from venire._util.errors import StoppedError
from venire._util.text import abbreviate_list, pluralize
from venire.builders.build_result import BuildResult
from venire.builders.pairs.client import PairsClient
from venire.builders.pairs.cue import cue_request, subjects_of
from venire.builders.pairs.history import History
from venire.builders.pairs.order import assign_firsts, interleave_categories, recorded_firsts
from venire.builders.pairs.recipes import recipe_of
from venire.builders.pairs.selection import select_pairs
from venire.builders.pairs.steps import TRIES_PER_DRAWING, Pair
from venire.inference.batch_jobs import open_jobs
from venire.inference.cached_client import PendingCall
from venire.inference.cost import Cost, no_budget_note, over_budget_note, total_cost
from venire.inference.workflow import Workflow, run_workflows
from venire.providers.cluster import Cluster
from venire.providers.images import ImageRequest
from venire.specs.loader import SpecFile
from venire.specs.pairs import Concept
from venire.tables import Outcome
from venire.workspace.records.building import ATTEMPTS, AttemptRecord, StoredImage
from venire.workspace.store import Workspace


def generate_pairs(
    file: SpecFile,
    concepts: Sequence[Concept],
    workspace: Workspace,
    limit: int | None,
    cluster: Cluster | None,
) -> tuple[dict[str, StoredImage], BuildResult]:
    """Make these concepts' pairs, calling the model for at most `limit` of them.

    Returns the images by item id, and a result without rows: the spending, and what failed.
    """
    if not file.spec.pairs or file.spec.pairs.generator.draws_scenes:
        return {}, BuildResult()
    client = PairsClient(file, workspace, cluster)
    histories, notes = select_pairs(file, concepts, workspace)
    so_far = workspace.records(ATTEMPTS).values()
    client.has_replied = any(one.images for records in so_far for one in records)
    pairs = _pairs_to_draw(client, histories, limit)
    stopped = _draw(client, pairs)

    images: dict[str, StoredImage] = {}
    failed, unmatched = [], []
    for history in histories:
        if choice := history.choice():
            workspace.put_records(ATTEMPTS, {history.concept.id: history.records})
            images |= _chosen_images(client, history, choice)
            if not (history.is_final(choice) or history.attempts_left()):
                unmatched.append(history.concept.id)
        elif not history.attempts_left():
            last, attempts = history.attempts[-1], pluralize(len(history.attempts), "attempt")
            detail = f"No usable pair in {attempts}. {last.detail}".strip()
            outcome = "redone" if last.complete else last.outcome
            failed += [Outcome("build", item, outcome, detail) for item in history.item_ids]
    if unmatched:
        notes.append(f"No attempt matched, so the best is kept: {abbreviate_list(unmatched)}.")
    left = sum(bool(pair.history.attempts_left()) for pair in pairs)
    if stopped and limit and left:
        fix = f"{stopped.fix or ''} To finish only these pairs, pass --limit {left}.".strip()
        stopped = StoppedError(stopped.what, stopped.where, fix)
    result = BuildResult(outcomes=tuple(failed), stopped=stopped, notes=(*client.notes(), *notes))
    return images, result.with_spending(client, *([client.checker] if client.checker else []))


def _draw(client: PairsClient, pairs: list[Pair]) -> StoppedError | None:
    """Round by round: all that can be drawn, so that batch jobs stay whole, and then its checks."""
    label = "Waiting for batch jobs" if client.generator.batch else "Drawing pairs"
    workflows, checker = [Workflow.start(pair.steps()) for pair in pairs], client.checker
    with client, checker or nullcontext():
        if checker and pairs:  # before anything is paid for that could not be checked
            client.require_budget(call.request for w in workflows for call in w.calls_to(client))
            checker.open([PendingCall(checker, "", cue_request(checker, "", ["a subject"]))])
        while True:
            stopped = run_workflows(workflows, [client], label)
            if checker:
                stopped = run_workflows(workflows, [checker], "Checking subjects") or stopped
            if stopped or not any(workflow.waiting for workflow in workflows):
                return stopped


def _pairs_to_draw(client: PairsClient, histories: list[History], limit: int | None) -> list[Pair]:
    """The first `limit` pairs that need calls. Those with every answer cached are finished here."""
    firsts = recorded_firsts(client.pairs, client.workspace)
    unfinished = {
        history.concept.id: history
        for history in histories
        if history.attempts_left()
        if not (first := firsts.get(history.concept.id))
        or Workflow.start(Pair(client, history, first).steps()).waiting
    }
    # A pair that is half paid for comes before a new one.
    order = interleave_categories([history.concept for history in unfinished.values()])
    chosen = sorted(order, key=lambda concept: concept.id not in firsts)[:limit]
    decided = assign_firsts(client.pairs, chosen, client.workspace)
    return [Pair(client, unfinished[concept.id], decided[concept.id]) for concept in chosen]


def _chosen_images(
    client: PairsClient, history: History, record: AttemptRecord
) -> dict[str, StoredImage]:
    recipe, settled = recipe_of(client.file.spec, history.concept), history.is_final(record)
    images = {}
    for variant, image in record.images.items():
        if not client.workspace.holds(image):
            # A damaged image is decoded from its stored reply again.
            image = client.workspace.put(client.result(record.calls[variant]).image or b"")
        provenance = record.provenance[variant]
        edited, item = "edited_from" in provenance, history.concept.item_id(variant)
        images[item] = StoredImage(recipe, image, edited, provenance, settled)
    return images


def coming_images(
    file: SpecFile, concepts: Sequence[Concept], workspace: Workspace
) -> dict[str, str]:
    """By item id, the hash of each image that a build would choose, or "" if it may draw one."""
    if not (pairs := file.spec.pairs) or pairs.generator.draws_scenes:
        return {}
    coming: dict[str, str] = {}
    for history in select_pairs(file, concepts, workspace)[0]:
        choice = history.choice()
        known = choice.images if choice and not history.attempts_left() else history.protected
        coming |= {history.concept.item_id(one): known.get(one, "") for one in pairs.variants}
    return coming


def estimate_cost(file: SpecFile, concepts: Sequence[Concept], workspace: Workspace) -> Cost | None:
    """Expected: each pair's next attempt matches. At worst: all are used, at the top price."""
    if not file.spec.pairs or file.spec.pairs.generator.draws_scenes:
        return None
    client = PairsClient(file, workspace)
    histories, notes = select_pairs(file, concepts, workspace)
    firsts = recorded_firsts(client.pairs, workspace)
    jobs = open_jobs(workspace)
    paid = {key for job in jobs.values() for key in job.keys}
    needed: list[ImageRequest] = []
    retries: list[ImageRequest] = []
    for history in histories:
        if history.attempts_left():
            first = firsts.get(history.concept.id, client.pairs.variants[0])
            now, later = _requests(Pair(client, history, first), paid)
            needed += now
            retries += later

    cost = client.cost_of(needed, [*needed, *retries])
    if checker := client.checker:
        drawn = [history for history in histories if history.attempts_left()]
        checks = {
            one: [cue_request(checker, "", [*subjects_of(client.pairs, one.concept).values()])]
            * len(client.pairs.variants)
            for one in drawn
        }
        at_worst = (check for one in drawn for check in checks[one] * one.attempts_left())
        checking = checker.cost_of(chain(*checks.values()), at_worst)
        # A free check is no call to pay for.
        cost = (
            replace(total_cost(cost, checking), budget_usd=cost.budget_usd)
            if checking.usd
            else cost
        )
    # The last call is only sent if its top price still fits.
    margin = max((price.at_most - price.expected for price in map(client.price, needed)), default=0)
    if jobs:
        count = pluralize(len(jobs), "batch job")
        notes.append(f"Open at the service, and counted as spent: {count}.")
    notes += no_budget_note(cost, "generator") + over_budget_note(cost, "every pair", margin=margin)
    return replace(cost, notes=(*client.notes(), *notes))


def _requests(pair: Pair, paid: Collection[str]) -> tuple[list[ImageRequest], list[ImageRequest]]:
    """The requests that finish the next attempt, and the most that later attempts could need."""
    step = pair.next_step()
    drawings = [pair.drawing_request(variant, 0) for variant in pair.drawn]
    edits = [pair.edit_request(variant, b"", 0) for variant in pair.edited]
    now = [call.request for call in step.missing if call.key not in paid]
    if pair.base and pair.base not in step.drawings:
        now += edits
    later = pair.history.attempts_left() - 1
    fresh = (step.tries + later) // TRIES_PER_DRAWING if edits else later
    return now, drawings * fresh + edits * later
