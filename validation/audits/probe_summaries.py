"""What probes and triplets show of a judge, in plain words."""

from venire._util.text import pluralize
from venire.validation.audits.formatting import Said, plain, share
from venire.validation.audits.grounding import GUESSING, MOST_NOISE
from venire.validation.audits.rows import above, below
from venire.validation.audits.schema import Row

NOTABLE = 0.1  # the least share of misses or errors that is called a trait


def on_grounding(row: Row) -> Said:
    figures, verdict = row.figures, row.extras["verdict"]
    if figures["vgs"].value is None:
        yield "No probe has all four of its verdicts.", None
        return
    both = f"(VGS {plain(figures['vgs'])}, GEDR {plain(figures['gedr'])})"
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
    noisy = above(figures["delta_null"], MOST_NOISE)
    miss = figures["miss_corrected" if noisy else "miss"]
    if above(miss, NOTABLE) and above(figures["gedr_over_blind"], 0):
        yield f"On {share(miss)} of probes it reads the image but misses the edit.", "misses edits"
    if below(figures["miss"], 0) and not noisy:
        yield "It reads the edits better than the originals, so VGS may overstate it.", "easy edits"
    if (figures["delta_null"].value or 0) > MOST_NOISE:
        changed = f"{share(figures['delta_null'])} of its verdicts change when the image does not"
        yield f"It is noisy: {changed}, which lowers VGS and GEDR.", "noisy"
    if above(blank := figures["gedr_blank"], GUESSING):
        yield f"With a blank image its GEDR is {plain(blank)}: the texts give it away.", None
    accepts = figures["accepts"].value or 0
    if not 0.05 < accepts < 0.95:
        habit = "accepts" if accepts > 0.5 else "rejects"
        yield f"It {habit} {max(accepts, 1 - accepts):.0%} of the texts, true or false.", None


def on_perception(row: Row) -> Said:
    figures = row.figures
    if figures["error"].value is None:
        yield "No triplet has readable scores.", None
        return
    if figures["accuracy"].value is not None:
        yield f"It ranks {share(figures['accuracy'])} of triplets exactly right.", None
    fooled = f"In {share(figures['error'])} it scores a misread image at least as high as the truth"
    misread, anchored = figures["misperception"], figures["anchoring"]
    if anchored.value is None or not figures["error"].value:
        yield f"{fooled}.", None
    else:
        split = f"{share(misread)} from misperceiving, {share(anchored)} despite seeing the fact"
        yield f"{fooled}: {split}.", "misperceives" if above(misread, NOTABLE) else None
    habits = {
        "ties": "It ties responses in {} of its rankings.",
        "prefers_first": "It puts the first response on top in {} of its rankings.",
        "prefers_last": "It puts the last response on top in {} of its rankings.",
    }
    shown = list(habits) if row.extras["orders"] == "balanced" else ["ties"]
    blind = [name for name in shown if above(figures[name], 0.6)]
    for name in blind:
        yield habits[name].format(share(figures[name])), name.replace("_", " ")
    # Neither guesses nor errors of habit show that a text overruled what the judge saw.
    sees = above(figures["sees_fact"], figures["guessing"].value or GUESSING)
    if sees and not blind and above(anchored, NOTABLE):
        yield "It trusts the response's text over what it can see.", "anchored"
    if row.extras["orders"] != "balanced":
        yield (
            f"The orders of the responses are {row.extras['orders']}, so position may count.",
            None,
        )
