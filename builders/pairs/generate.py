"""Draw pairs until each matches, has used its attempts, or something stops the run."""

from collections.abc import Callable, Iterable, Sequence

from venire._util.errors import StoppedError
from venire._util.progress import progress
from venire._util.text import abbreviate_list, pluralize
from venire.builders.pairs.client import PairsClient
from venire.builders.pairs.generation import Generation
from venire.builders.pairs.history import History
from venire.builders.pairs.order import decide_firsts, recorded_firsts, spread
from venire.builders.pairs.recipes import recipe_of
from venire.builders.pairs.selection import select_pairs
from venire.builders.pairs.steps import Pair
from venire.inference.batch_jobs import BatchService, open_jobs, run_batches
from venire.inference.image_client import ImageCall
from venire.inference.runner import Service, run_calls
from venire.providers.cluster import Cluster
from venire.providers.images import BatchProvider, ImageRequest
from venire.specs.loader import SpecFile
from venire.specs.pairs import Concept
from venire.tables import Outcome
from venire.workspace.records.building import ATTEMPTS, StoredImage
from venire.workspace.store import Workspace

FollowUp = Callable[[ImageCall], Iterable[ImageCall]]


def generate(
    file: SpecFile,
    concepts: Sequence[Concept],
    workspace: Workspace,
    limit: int | None,
    cluster: Cluster | None,
) -> Generation:
    """Make these concepts' pairs, calling the model for at most `limit` of them."""
    studio = PairsClient(file, workspace, cluster)
    histories, notes = select_pairs(file, concepts, workspace)
    pairs = _pairs_to_draw(studio, histories, limit)
    stopped = _draw(studio, pairs) if pairs else None

    pictures: dict[str, StoredImage] = {}
    failed: dict[str, Outcome] = {}
    unmatched = []
    for history in histories:
        if choice := history.choice():
            workspace.put_records(ATTEMPTS, {history.concept.id: history.records})
            pictures |= _pictures(studio, history)
            if not (choice.settled or history.attempts_left()):
                unmatched.append(history.concept.id)
        elif not history.attempts_left():
            failed |= _failures(studio, history)
    if unmatched:
        notes.append(f"No attempt matched, so the best is kept: {abbreviate_list(unmatched)}.")
    left = sum(bool(pair.history.attempts_left()) for pair in pairs)
    if stopped and limit and left:
        fix = f"{stopped.fix or ''} To finish only these pairs, pass --limit {left}.".strip()
        stopped = StoppedError(stopped.what, stopped.where, fix)
    account = studio.account
    said = (*studio.notes(), *notes)
    return Generation(pictures, failed, account.calls_now, account.spent_now_usd, stopped, said)


def _pairs_to_draw(studio: PairsClient, histories: list[History], limit: int | None) -> list[Pair]:
    """The first that need calls. Those whose answers are all stored are finished on the way."""
    firsts = recorded_firsts(studio.pairs, studio.workspace)
    needy = {
        history.concept.id: history
        for history in histories
        if history.attempts_left()
        if not (first := firsts.get(history.concept.id)) or _advance(Pair(studio, history, first))
    }
    # A pair that is half paid for comes before a new one.
    order = spread([history.concept for history in needy.values()])
    chosen = sorted(order, key=lambda concept: concept.id not in firsts)[:limit]
    decided = decide_firsts(studio.pairs, chosen, studio.workspace)
    return [Pair(studio, needy[concept.id], decided[concept.id]) for concept in chosen]


def _advance(pair: Pair) -> list[ImageCall]:
    """Record each attempt that has all its answers. Returns the calls that the next one lacks."""
    history = pair.history
    while history.attempts_left():
        step = pair.next_step()
        if step.missing:
            return step.missing
        history.records.append(pair.finish(step))
        pair.studio.workspace.put_records(ATTEMPTS, {pair.concept.id: history.records})
    return []


def _draw(studio: PairsClient, pairs: list[Pair]) -> StoppedError | None:
    owners: dict[str, Pair] = {}

    def calls_of(pair: Pair) -> list[ImageCall]:
        calls = _advance(pair)
        owners.update({call.key: pair for call in calls})
        return calls

    calls = [call for pair in pairs for call in calls_of(pair)]
    if not calls:
        return None
    if studio.generator.budget_usd is None and any(call.at_most_usd for call in calls):
        raise studio.error(
            f"'{studio.generator.model}' costs money, and the spec sets no budget.",
            "See the cost with `venire plan`, then add `budget_usd:` to the generator.",
        )
    label = "Waiting for batch jobs" if studio.generator.batch else "Drawing pairs"
    with studio.opened() as service, progress(label, len(pairs)) as advance:

        def follow_up(call: ImageCall) -> list[ImageCall]:
            pair = owners[call.key]
            was_open = bool(pair.history.attempts_left())
            more = calls_of(pair)
            advance(was_open and not more, _spending(studio))
            return more

        advance(0, _spending(studio))
        return _send(studio, service, calls, follow_up)


def _send(
    studio: PairsClient, service: Service[ImageRequest], calls: list[ImageCall], follow_up: FollowUp
) -> StoppedError | None:
    generator, provider, account = studio.generator, studio.provider, studio.account
    if isinstance(provider, BatchProvider):
        name = generator.model
        batches = BatchService(name, provider.submit, provider.find, provider.collect, studio.cost)
        if generator.batch:
            return run_batches(calls, follow_up, batches, account)
        # Jobs from before `batch` was switched off are paid for, so their answers are awaited.
        if open_jobs(studio.workspace):
            if stopped := run_batches([], follow_up, batches, account):
                return stopped
            answered = [call for call in calls if account.answered(call.key)]
            calls = [*(more for call in answered for more in follow_up(call)), *calls]
    return run_calls(calls, follow_up, service, account)


def _spending(studio: PairsClient) -> str:
    account = studio.account
    if not (account.budget_usd and account.spent_usd):
        return ""
    return f"${account.spent_usd:,.2f} of ${account.budget_usd:,.2f} spent or reserved"


def _pictures(studio: PairsClient, history: History) -> dict[str, StoredImage]:
    choice = history.choice()
    assert choice
    record, recipe = choice.record, recipe_of(studio.file.spec, history.concept)
    pictures = {}
    for variant, image in record.images.items():
        if not studio.workspace.holds(image):
            # A damaged image is cut from its stored reply again.
            image = studio.workspace.put(studio.drawing(record.calls[variant]).image or b"")
        provenance = record.provenance[variant]
        picture = StoredImage(
            recipe, image, "edited_from" in provenance, provenance, choice.settled
        )
        pictures[history.concept.item_id(variant)] = picture
    return pictures


def _failures(studio: PairsClient, history: History) -> dict[str, Outcome]:
    last = history.attempts[-1]
    detail = (
        f"No usable pair in {pluralize(len(history.attempts), 'attempt')}. {last.detail}".strip()
    )
    outcome = "redone" if last.complete else last.outcome
    items = map(history.concept.item_id, studio.pairs.variants)
    return {item: Outcome("build", item, outcome, detail) for item in items}
