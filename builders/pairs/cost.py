"""Estimates the calls that the pairs still need, and their cost."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from venire._util.text import pluralize
from venire.builders.pairs.client import PairsClient
from venire.builders.pairs.order import recorded_firsts
from venire.builders.pairs.selection import select_pairs
from venire.builders.pairs.steps import TRIES_PER_DRAWING, Pair
from venire.inference.batch_jobs import open_jobs
from venire.inference.cost import Cost, no_budget_note, over_budget_note
from venire.providers.images import ImageRequest
from venire.specs.loader import SpecFile
from venire.specs.pairs import Concept
from venire.workspace.store import Workspace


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
