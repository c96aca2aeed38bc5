"""The dataset card: the author's words from the spec, and figures from the tables."""

import json
import re
import uuid
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from venire.cards.losses import losses
from venire.cards.markdown import Verbatim, render_markdown
from venire.cards.probes import probe_card
from venire.core.images import thumbnail
from venire.core.tables import CONTENT, TableName
from venire.specs.spec import Spec
from venire.validation.exclusions import exclusion_effects
from venire.validation.gates import GateResult
from venire.validation.study import Study

CARD = "README.md"
EXAMPLES, EXAMPLE_PIXELS = 3, 256

Tables = Mapping[TableName, Mapping[str, Sequence[str]]]  # shard paths by table and split

# Released cards are verified by these rows, so their cells hold ids and figures but no prose.
_FIGURE_ROW = re.compile(r"^\| `[^`]+` \|.*\|$", re.MULTILINE)
_FIGURES = re.compile(r"<!-- figures -->.*?<!-- end of figures -->", re.DOTALL)


def card_files(
    study: Study,
    gates: Sequence[GateResult],
    tables: Tables,
    read_image: Callable[[str], bytes],
    template: Path | None = None,
) -> dict[str, bytes | str]:
    """The card and its example pictures, by their paths in the release."""
    examples = _examples(study.items)
    figures = _figures(study, gates)
    probes, probe_pictures = probe_card(study, read_image)
    values = {
        "probes": probes,
        "spec": study.spec,
        "study": study,
        "tables": tables,
        "figures": figures,
        "examples": examples,
        "makeup": _makeup(study.items),
        "models": _models(study.items),
        "losses": losses(study),
        "loading": _loading_code(study.spec, tables),
        "citation": study.spec.card.citation or _citation(study.spec),
        "canary": uuid.uuid5(uuid.NAMESPACE_URL, f"venire:{study.spec.name}"),
    }
    body = render_markdown("card.md", values, template)
    # No template can leave out the gates, the waivers or the mark on simulated ratings.
    body = body if figures in body else f"{body}\n{figures}"
    metadata = yaml.safe_dump(_metadata(study, tables), sort_keys=False, allow_unicode=True)
    pictures = {
        item["path"]: thumbnail(read_image(item["image"]), EXAMPLE_PIXELS)
        for group in examples
        for item in group
    }
    return {CARD: f"---\n{metadata}---\n\n{body}", **pictures, **probe_pictures}


def misstated_figures(card: str, study: Study, gates: Sequence[GateResult]) -> list[str]:
    """The rows of figures that the card has and the tables do not give, or the other way round."""
    stated = set(_FIGURE_ROW.findall("\n".join(_FIGURES.findall(card))))
    actual = set(_FIGURE_ROW.findall(_figures(study, gates)))
    return sorted(stated - actual) or [f"missing {row}" for row in sorted(actual - stated)]


def _figures(study: Study, gates: Sequence[GateResult]) -> Verbatim:
    values = {"study": study, "gates": gates, "effects": exclusion_effects(study)}
    return Verbatim(render_markdown("figures.md", values))


def _metadata(study: Study, tables: Tables) -> dict[str, Any]:
    spec = study.spec
    languages = {re.split("[-_]", language)[0].lower() for language in spec.languages or ["en"]}
    sizes = {1_000: "n<1K", 10_000: "1K<n<10K", 100_000: "10K<n<100K"}
    rows = sum(len(study.tables[name]) for name in CONTENT)
    size = next((name for most, name in sizes.items() if rows < most), "100K<n<1M")
    return {
        "pretty_name": " ".join((spec.card.title or spec.name).split()),
        **({"license": spec.license} if spec.license else {}),
        "language": sorted(code for code in languages if re.fullmatch("[a-z]{2,3}", code)),
        "size_categories": [size],
        "task_categories": ["image-text-to-text"],
        "tags": ["venire", "benchmark", "llm-as-a-judge", *["simulated-ratings"] * study.simulated],
        "configs": [
            {
                "config_name": name,
                **({"default": True} if name == next(iter(tables)) else {}),
                "data_files": [{"split": split, "path": list(ps)} for split, ps in splits.items()],
            }
            for name, splits in tables.items()
        ],
    }


def _loading_code(spec: Spec, tables: Tables) -> str:
    source = f'source = "{spec.card.repo}"' if spec.card.repo else 'source = "."'
    note = "  # or a folder" if spec.card.repo else "  # this folder, or its id on the Hub"
    loads = [
        f'{name} = load_dataset(source, "{name}", split="{split}")'
        for name, splits in tables.items()
        for split in ["test" if "test" in splits else min(splits)]
        if name not in ("measures", "outcomes")
    ]
    return "\n".join(["from datasets import load_dataset", "", source + note, *loads])


def _examples(items: pd.DataFrame) -> list[list[dict[str, Any]]]:
    """A few groups, of different categories where there are several."""
    firsts = items.drop_duplicates("group_id")
    turn = firsts.groupby("category", dropna=False).cumcount()
    chosen = firsts.loc[turn.sort_values(kind="stable").index[:EXAMPLES]]
    return [
        [
            {str(key): value for key, value in item.items() if pd.notna(value)}
            | {"path": f"examples/{item['image'][:16]}.jpg"}
            for item in items[items["group_id"].eq(group) & items["source"].eq(source)]
            .head(4)
            .to_dict("records")
        ]
        for group, source in zip(chosen["group_id"], chosen["source"], strict=True)
    ]


def _makeup(items: pd.DataFrame) -> dict[str, list[str]]:
    return {
        column: [f"{label} ({number:,})" for label, number in counts.items()]
        for column in ("split", "variant", "category", "source")
        if len(counts := items[column].value_counts().sort_index())
    }


def _models(items: pd.DataFrame) -> list[tuple[dict[str, Any], int]]:
    """Each model and method that drew images, and how many."""
    made = [json.loads(text) for text in items.loc[items["source"].eq("generated"), "provenance"]]
    keys = ("model", "revision", "method", "license", "non_commercial")
    counts = Counter(tuple(one.get(key) for key in keys) for one in made)
    return [(dict(zip(keys, values, strict=True)), number) for values, number in counts.items()]


def _citation(spec: Spec) -> str | None:
    if not spec.card.authors:
        return None
    fields = {
        "title": spec.card.title or spec.name,
        "author": " and ".join(spec.card.authors),
        "note": f"Version {spec.version}",
    }
    lines = [f"  {key} = {{{_as_tex(value)}}}," for key, value in fields.items()]
    return "\n".join([f"@misc{{{spec.name},", *lines, "}"])


def _as_tex(text: str) -> str:
    spelled = {"\\": r"\textbackslash{}", "~": r"\~{}", "^": r"\^{}"}
    return re.sub(r"[&%$#_{}\\~^]", lambda sign: spelled.get(sign[0], "\\" + sign[0]), text)
