"""The hash of what decides a concept's images, and the prompts that ask for them."""

from pathlib import Path

from venire._util.hashing import fingerprint
from venire.providers.images import image_provider
from venire.specs.base import Mistake
from venire.specs.generator import Composition, Review
from venire.specs.pairs import Concept, Pairs
from venire.specs.spec import Spec

NEUTRAL = "neutral"


def recipe_of(spec: Spec, concept: Concept) -> str:
    """A hash of all that decides which images a concept gets."""
    assert spec.pairs
    decisions = decisions_on(spec.pairs, concept.id)
    redone = sorted(shown for shown, row in decisions.items() if row.decision == "redo")
    wording = wording_of(spec.pairs, concept)
    return fingerprint(wording, redone) if redone else wording


def wording_of(pairs: Pairs, concept: Concept) -> str:
    """The recipe without the review. It leaves out venire's own sentences, so that an upgrade
    that rewords them redraws nothing."""
    generator = pairs.generator
    try:
        settings = image_provider(generator, Path()).settings()
    except Mistake:  # planning and building go on to report it, with its file and line
        settings = generator.options
    drawn = {*pairs.variants, *([NEUTRAL] if generator.match in ("neutral", "switch") else [])}
    return fingerprint(
        "generated",
        generator.model,
        settings,
        generator.match,
        generator.shared_steps if generator.match == "switch" else None,
        {variant: subject for variant, subject in concept.subject.items() if variant in drawn},
        composition_of(pairs, concept).model_dump(exclude_defaults=True),
    )


def decisions_on(pairs: Pairs, concept: str) -> dict[str, Review]:
    """The review's last decision on each set of images shown, in the order of their rows."""
    decisions: dict[str, Review] = {}
    for row in pairs.review_by_concept.get(concept, ()):
        decisions.pop(row.shown.lower(), None)
        decisions[row.shown.lower()] = row
    return decisions


def composition_of(pairs: Pairs, concept: Concept) -> Composition:
    own = concept.composition.model_dump(exclude_unset=True) if concept.composition else {}
    return pairs.composition.model_copy(update=own)


def drawing_prompt(subject: str, composition: Composition) -> str:
    shared = {
        "Style": composition.style,
        "Setting": composition.setting,
        "Lighting": composition.lighting,
        "Camera": composition.camera,
    }
    sentences = [f"An image of {subject}"]
    sentences += [f"{name}: {text}" for name, text in shared.items() if text]
    return " ".join(f"{text.rstrip('.')}." for text in sentences)


def edit_instruction(old: str, new: str) -> str:
    return (
        f"This image shows {old.rstrip('.')}. Change it to show {new.rstrip('.')} instead, in the "
        "same place and at the same size. Keep everything else as it is: the background, the "
        "framing, the camera angle, the lighting, the colour balance and the style."
    )
