"""The calls that a build still needs, and their price."""

from collections.abc import Collection, Sequence

from venire._util.text import pluralize
from venire.builders.pairs.client import PairsClient
from venire.builders.pairs.order import recorded_firsts
from venire.builders.pairs.selection import select_pairs
from venire.builders.pairs.steps import TRIES_PER_DRAWING, Pair
from venire.inference.batch_jobs import open_jobs
from venire.inference.cost import Cost
from venire.providers.images import ImageRequest
from venire.specs.loader import SpecFile
from venire.specs.pairs import Concept
from venire.workspace.store import Workspace


def estimate_cost(file: SpecFile, concepts: Sequence[Concept], workspace: Workspace) -> Cost:
    """Expected: each pair's next attempt matches. At worst: all are used, at the top price."""
    studio = PairsClient(file, workspace)
    histories, notes = select_pairs(file, concepts, workspace)
    firsts = recorded_firsts(studio.pairs, workspace)
    jobs = open_jobs(workspace)
    paid = {key for job in jobs.values() for key in job.keys}
    needed: list[ImageRequest] = []
    retries: list[ImageRequest] = []
    for history in histories:
        if history.attempts_left():
            first = firsts.get(history.concept.id, studio.pairs.variants[0])
            now, later = _requests(Pair(studio, history, first), paid)
            needed += now
            retries += later

    prices = [studio.price(request) for request in needed]
    usd = sum(price.expected for price in prices)
    # The last call is only sent if its top price still fits.
    margin = max((price.at_most - price.expected for price in prices), default=0)
    at_worst = sum(studio.price(request).at_most for request in [*needed, *retries])
    budget, spent = studio.generator.budget_usd, studio.account.spent_usd
    if jobs:
        notes.append(
            f"Open at the service, and counted as spent: {pluralize(len(jobs), 'batch job')}."
        )
    if at_worst and budget is None:
        notes.append("`build` spends nothing until the generator has a `budget_usd`.")
    elif budget is not None and usd and spent + usd + margin > budget:
        notes.append(
            "The budget may not cover every pair. `build` stops there, and can go on later."
        )
    calls = len(needed)
    return Cost(
        calls, calls + len(retries), usd, at_worst, spent, budget, (*studio.notes(), *notes)
    )


def _requests(pair: Pair, paid: Collection[str]) -> tuple[list[ImageRequest], list[ImageRequest]]:
    """Those that finish the next attempt, and the most that the attempts after it could need."""
    step = pair.next_step()
    drawings = [pair.drawing(variant, 0) for variant in pair.drawn]
    edits = [pair.edit(variant, b"", 0) for variant in pair.edited]
    now = [call.task for call in step.missing if call.key not in paid]
    if pair.base and pair.base not in step.drawings:
        now += edits
    later = pair.history.attempts_left() - 1
    fresh = (step.tries + later) // TRIES_PER_DRAWING if edits else later
    return now, drawings * fresh + edits * later
