"""What the audit says of a judge on grounding probes and on triplets."""

from venire._util.text import pluralize
from venire.validation.audits.grounding import GUESSING, MAX_NOISE
from venire.validation.audits.remarks import Sentences, decimal, percent
from venire.validation.audits.schema import Row
from venire.validation.gates.probes.blind_ranking import BLIND_ACCURACY
from venire.validation.stats.estimates import above, below

NOTABLE = 0.1  # the least share of misses or errors that is called a trait


def grounding_sentences(row: Row) -> Sentences:
    stats, verdict = row.figures, row.extras["verdict"]
    if stats["vgs"].value is None:
        yield "No probe has all four of its verdicts.", None
        return
    both = f"(VGS {decimal(stats['vgs'])}, GEDR {decimal(stats['gedr'])})"
    probes = pluralize(row.items, "probe")
    yield {
        "responds to edits": (f"Its verdicts follow edits to the image {both}.", "grounded"),
        "certified false alarm": (
            f"It reads the image, yet its verdicts hardly follow the edits {both}: its low VGS "
            "is a false alarm.",
            "false alarm",
        ),
        "consistent with image-blind": (
            f"It does no better than a judge that cannot see the image {both}.",
            "image-blind",
        ),
        "inconclusive": (f"{probes} cannot tell whether it looks {both}.", None),
    }[str(verdict)]
    noisy = above(stats["delta_null"], MAX_NOISE)
    miss = stats["miss_corrected" if noisy else "miss"]
    if above(miss, NOTABLE) and above(stats["gedr_over_blind"], 0):
        share = percent(miss)
        yield f"On {share} of probes it reads the image but misses the edit.", "misses edits"
    if below(stats["miss"], 0) and not noisy:
        yield "It reads the edits better than the originals, so VGS may overstate it.", "easy edits"
    if (stats["delta_null"].value or 0) > MAX_NOISE:
        changed = f"{percent(stats['delta_null'])} of its verdicts change when the image does not"
        yield f"It is noisy: {changed}, which lowers VGS and GEDR.", "noisy"
    if above(blank := stats["gedr_blank"], GUESSING):
        yield f"With a blank image its GEDR is {decimal(blank)}: the texts give it away.", None
    accepts = stats["accepts"].value or 0
    if not 0.05 < accepts < 0.95:
        verb = "accepts" if accepts > 0.5 else "rejects"
        yield f"It {verb} {max(accepts, 1 - accepts):.0%} of the texts, true or false.", None


def perception_sentences(row: Row) -> Sentences:
    stats, orders = row.figures, row.extras["orders"]
    if stats["error"].value is None:
        yield "No triplet has readable scores.", None
        return
    if stats["accuracy"].value is not None:
        yield _against_text_only(row), None
    fooled = f"In {percent(stats['error'])} it scores a misread image at least as high as the truth"
    misread, anchored = stats["misperception"], stats["anchoring"]
    if anchored.value is None or not stats["error"].value:
        yield f"{fooled}.", None
    else:
        unseen, seen = percent(misread), percent(anchored)
        split = f"{unseen} from misperceiving, {seen} despite seeing the fact"
        yield f"{fooled}: {split}.", "misperceives" if above(misread, NOTABLE) else None
    templates = {
        "ties": "It ties responses in {} of its rankings.",
        "prefers_first": "It puts the first response on top in {} of its rankings.",
        "prefers_last": "It puts the last response on top in {} of its rankings.",
    }
    shown = list(templates) if orders == "balanced" else ["ties"]
    biases = [name for name in shown if above(stats[name], 0.6)]
    for name in biases:
        yield templates[name].format(percent(stats[name])), name.replace("_", " ")
    # Neither guesses nor position biases show that a text overruled what the judge saw.
    sees = above(stats["sees_fact"], stats["guessing"].value or GUESSING)
    if sees and not biases and above(anchored, NOTABLE):
        yield "It trusts the response's text over what it can see.", "anchored"
    if orders != "balanced":
        yield f"The orders of the responses are {orders}, so position may count.", None


def _against_text_only(row: Row) -> str:
    """The judge's accuracy, which means nothing without that of a rule that sees no image."""
    accuracy, baseline, lead = (row.figures[n] for n in ("accuracy", "text_only", "over_text_only"))
    ranks = f"It ranks {percent(accuracy)} of triplets exactly right"
    if baseline.value is None:
        return (
            f"{ranks}. Text alone gets {BLIND_ACCURACY:.0%}, or up to 100% if the responses give "
            "their order away: audit with the spec or the release to see which."
        )
    blind = f"the {percent(baseline)} that text alone gets"
    if above(lead, 0):
        return f"{ranks}, which beats {blind}."
    if below(lead, 0):
        return f"{ranks}, which is below {blind}."
    return f"{ranks}. Beside {blind}, that does not show that it looks at the image."
