"""The gate that each generated image shows its own subject."""

from collections.abc import Iterator

from venire._util.text import abbreviate_list, pluralize
from venire.specs.model_names import without_folder
from venire.study.study import Study
from venire.validation.gates.gate_result import GateResult, none_allowed
from venire.validation.images.match import MIN_CUE


def cue(study: Study) -> Iterator[GateResult]:
    """A reviewer who accepts a pair overrules the model."""
    if not (study.spec.pairs and (checker := study.spec.pairs.cue_check)):
        return
    items = study.items.reindex(columns=["group_id", "source", "review", "cue"])
    items = items[items["source"].eq("generated")]
    doubted = items[~items["cue"].ge(MIN_CUE)]
    failing = sorted(set(doubted.loc[doubted["review"].ne("accepted"), "group_id"]))
    model, passed = without_folder(checker.model), len(items) - len(doubted)
    clean = f"{model} finds its own subject in {passed:,} of {pluralize(len(items), 'image')}."
    unanswered = int(items["cue"].isna().sum())
    why = f" It gave no usable answer on {pluralize(unanswered, 'image')}." * bool(unanswered)
    yield none_allowed(
        "cue",
        failing,
        clean=clean + " The review accepted the others." * bool(len(doubted)),
        faulty=f"{model} does not confirm each image's own subject in {abbreviate_list(failing)}."
        + why,
        fix="Look at them in reports/review.html. Accept those that are right, and redo the rest.",
    )
