"""The gate that the spec documents its licence, credits, pools and the card's sections."""

from venire.specs.spec import Spec
from venire.validation.gates.gate_result import GateResult, none_allowed

_CARD_KEYS = (
    "description",
    "authors",
    "uses",
    "limitations",
    "biases",
    "sensitive_content",
    "social_impact",
    "consent",
)


def documentation(spec: Spec) -> GateResult:
    stated: dict[str, object] = {"license": spec.license}
    stated |= {f"card.{key}": getattr(spec.card, key) for key in _CARD_KEYS}
    stated |= {f"pools.{name}.description": pool.description for name, pool in spec.pools.items()}
    sources: list[tuple[str, object]] = [
        *(("images", source) for source in spec.images),
        *(("items", table) for table in spec.items),
        *(
            (f"probes.{k}", getattr(spec.probes, k, None))
            for k in ("photos", "dataset", "imported")
        ),
        ("triplets.written", spec.triplets.written if spec.triplets else None),
    ]
    for at, source in sources:
        lacking = [key for key in ("credit", "license") if source and not getattr(source, key)]
        stated |= {f"{at}.{key}": None for key in lacking}
    if spec.pairs:
        stated["pairs.written_by"] = spec.pairs.written_by
    if not spec.pools:
        del stated["card.consent"]
    missing = [key for key, value in stated.items() if not value]
    return none_allowed(
        "documentation",
        missing,
        clean="The spec says all that the card needs from its author.",
        faulty=f"The spec does not say: {', '.join(missing)}.",
        fix="Fill in these keys. Only you can know them, and venire invents nothing.",
    )
