"""The dataset card: the author's words from the spec, and statistics from the tables."""

import json
import re
import uuid
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from venire._util.images import thumbnail_name
from venire._util.text import join_words
from venire.cards.dataset.metadata import Tables, front_matter
from venire.cards.item_views import item_view, spread_over_groups
from venire.cards.left_out import count_left_out
from venire.cards.markdown import Verbatim, render_blocks, render_markdown
from venire.cards.phrases import label_counts
from venire.cards.thumbnails import ImageUrls
from venire.specs.questions import Question
from venire.specs.spec import Spec
from venire.study.content_kind import content_kinds
from venire.study.item_parts import models_named, only_images
from venire.study.study import Study
from venire.tables import CONTENT
from venire.tables.items import INPUT_COLUMNS, OUTPUT_COLUMNS
from venire.validation.agreement.exclusions import exclusion_effects
from venire.validation.agreement.of_study import study_agreement
from venire.validation.audits.baseline_boards import baseline_leaderboards
from venire.validation.audits.leaderboard import METRICS
from venire.validation.gates.baselines import coverage_sentences
from venire.validation.gates.gate_result import GateResult
from venire.validation.images.match import MIN_CUE

CARD, EXAMPLES_FOLDER = "README.md", "examples"
EXAMPLES, EXAMPLE_PIXELS, SECTION_PIXELS = 3, 256, 320
EXAMPLE_CHARACTERS = 400


@dataclass(frozen=True)
class RenderedCard:
    """A dataset card, and the parts of it that `verify` compares.

    Attributes:
        head: The YAML with which `text` starts.
        figures: The section on gates, waivers, statistics and exclusions.
        blocks: By name, each block that a template may replace, in venire's words.
        examples: By its path in the release, each thumbnail's image and size.
    """

    text: str
    head: str
    figures: str
    blocks: dict[str, str]
    examples: dict[str, tuple[str, int]]

    def absent_blocks(self, text: str) -> list[str]:
        return [name for name, block in self.blocks.items() if block not in text]


def render_card(
    study: Study, gates: Sequence[GateResult], tables: Tables, template: Path | None = None
) -> RenderedCard:
    """Releases are verified against it, so any change to its words needs a new method version."""
    plain = only_images(study.items)
    examples = _examples(study.items) if plain else []
    shown = spread_over_groups(study.items, 0 if plain else EXAMPLES).to_dict("records")
    views = [item_view(item, EXAMPLE_CHARACTERS) for item in shown]
    statistics = _statistics_section(study, gates)
    thumbnails = {
        one["path"]: (one["image"], EXAMPLE_PIXELS) for group in examples for one in group
    }

    def urls(images: Collection[str]) -> dict[str, str]:
        paths = {image: _example_path(image) for image in images}
        thumbnails.update({path: (image, SECTION_PIXELS) for image, path in paths.items()})
        return paths

    values = {
        "probes": _content_sections(study, urls),  # the name that users' templates know
        "nouns": {name: content.noun for name, content in CONTENT.items()},
        "descriptions": {name: kind.description for name, kind in content_kinds().items()}
        | ({} if plain else {"items": _describe_items(study.items)}),
        "item_noun": "image" if plain else "item",
        "item_examples": [asdict(view) for view in views],
        "item_urls": urls({image for view in views for image in view.images}),
        "spec": study.spec.public(),
        **_template_data(study),
        "tables": tables,
        "figures": statistics,
        "examples": examples,
        "makeup": label_counts(study.items, ("split", "variant", "category", "source")),
        "models": models_in(study.items),
        "losses": count_left_out(study),
        "loading": _loading_code(study.spec, tables),
        "citation": citation_of(study.spec),
        "canary": uuid.uuid5(uuid.NAMESPACE_URL, f"venire:{study.spec.name}"),
    }
    body = render_markdown("card.md", values, template)
    # No template can leave out the gates, the waivers or the mark on simulated ratings.
    body = body if statistics in body else f"{body}\n{statistics}"
    head, blocks = front_matter(study, tables), render_blocks("card.md", values)
    return RenderedCard(f"{head}\n{body}", head, statistics.strip(), blocks, thumbnails)


def _example_path(image: str) -> str:
    return f"{EXAMPLES_FOLDER}/{thumbnail_name(image)}"


def _statistics_section(study: Study, gates: Sequence[GateResult]) -> Verbatim:
    values = {
        "study": study,
        "gates": gates,
        "agreement": study_agreement(study),
        "effects": exclusion_effects(study),
        "leaderboards": baseline_leaderboards(study) if study.uses(2) else [],
        "metrics": METRICS,
    }
    return Verbatim(render_markdown("figures.md", values))


def _content_sections(study: Study, urls: ImageUrls) -> Verbatim:
    """The section of each kind of content that the study has, and then their footnotes."""
    tables = study.tables
    kinds = {name: kind for name, kind in content_kinds().items() if len(tables[name])}
    sections = [k.card_section(tables[name], urls) for name, k in kinds.items() if k.card_section]
    footnotes = dict.fromkeys(kind.card_footnote for kind in kinds.values())
    return Verbatim("\n\n".join(text.strip() for text in (*sections, *footnotes) if text) + "\n")


def _template_data(study: Study) -> dict[str, Any]:
    """Plain data, because a user's template gets it too, and an object's methods could do harm."""
    spec, items = study.spec, study.items
    edited = items[items["source"].eq("generated")].groupby("variant")["edited"]
    raters = dict.fromkeys(study.norms["pool"], "known only by summaries")
    raters |= {str(p): str(n) for p, n in study.ratings.groupby("pool")["rater"].nunique().items()}
    return {
        "simulated": study.simulated,
        "sizes": {name: len(table) for name, table in study.tables.items()},
        "groups": items["group_id"].nunique(),
        "has_scenes": bool(items["source"].eq("scene").any()),
        "edited": [
            f"{own.sum()} of {len(own)} in {name}" for name, own in edited if items["edited"].any()
        ],
        "accepted": int(items["review"].eq("accepted").sum()),
        "raters": raters,
        "background": _background(study.tables["background"]),
        "consents": study.tables["outcomes"].query("stage == 'consent'").to_dict("records"),
        "min_group": spec.annotation.min_group,
        "judgments": study.tables["judgments"].groupby("judge").size().to_dict()
        if study.uses(2)
        else {},
        "baselines": coverage_sentences(study) if study.uses(2) else [],
        "cues": [float(score) for score in items.get("cue", pd.Series()).dropna()],
        "min_cue": MIN_CUE,
        "item_tables": spec.public().get("items", []),
        "item_models": models_named(items),
        "votes": spec.vote_questions,
        "orders": int(study.ratings.get("order", pd.Series()).notna().sum()),
        "rating_count": len(study.ratings),
        "sources": [
            {**public, "name": source.name}
            for source, public in zip(spec.images, spec.public()["images"], strict=True)
        ],
        "questions": {
            name: (_answered_with(one), {lang: _asked(one, lang) for lang in spec.languages})
            for name, one in spec.questions.items()
        },
    }


def _background(counts: pd.DataFrame) -> dict[Any, str]:
    named = counts["answer"].fillna("other or not stated") + ": " + counts["count"].astype("str")
    return named.groupby([counts["pool"], counts["question"]], sort=False).agg("; ".join).to_dict()


def _describe_items(items: pd.DataFrame) -> str:
    def listed(names: Sequence[str]) -> str:
        return ", ".join(name for name in names if name in items and items[name].notna().any())

    one, two = listed(OUTPUT_COLUMNS[""]), listed([*OUTPUT_COLUMNS["a"], *OUTPUT_COLUMNS["b"]])
    parts = [f"an input ({listed(INPUT_COLUMNS)})"]
    parts += [f"an output to score ({one})"] * bool(one)
    parts += [f"two outputs to compare ({two})"] * bool(two)
    return f"{join_words(parts)}, with its group and each pool's consensus on each question"


def _asked(question: Question, language: str) -> str:
    labels = question.labels_in(language) if language in question.labels else {}
    listed = "; ".join(f"{value:g}: {label}" for value, label in labels.items())
    wording = question.wording(language, "each item's own prompt")
    return f"{wording} ({listed})" if listed else f"{wording}"


def _answered_with(question: Question) -> str:
    withheld = question.free_text and not question.release_text
    return (
        question.describe_answers()
        + ", which is not released" * withheld
        + " (optional)" * question.optional
    )


def _loading_code(spec: Spec, tables: Tables) -> str:
    imports, source = "from datasets import load_dataset", f'"{spec.card.repo}"  # or a folder'
    if not spec.card.repo:
        imports = f"import os\n\n{imports}"
        source = "os.getcwd()  # this folder, or its id on the Hub"
    loads = [
        f'{name} = load_dataset(source, "{name}", split="{split}")'
        for name, splits in tables.items()
        for split in ["test" if "test" in splits else min(splits)]
        if name not in ("measures", "outcomes")
    ]
    return "\n".join([imports, "", f"source = {source}", *loads])


def _examples(items: pd.DataFrame) -> list[list[dict[str, Any]]]:
    """A few groups, of different categories where there are several."""
    firsts = items.drop_duplicates("group_id")
    turn = firsts.groupby("category", dropna=False).cumcount()
    chosen = firsts.loc[turn.sort_values(kind="stable").index[:EXAMPLES]]
    return [
        [
            {str(key): value for key, value in item.items() if pd.notna(value)}
            | {"path": _example_path(item["image"])}
            for item in items[items["group_id"].eq(group) & items["source"].eq(source)]
            .head(4)
            .to_dict("records")
        ]
        for group, source in zip(chosen["group_id"], chosen["source"], strict=True)
    ]


def models_in(items: pd.DataFrame) -> list[tuple[dict[str, Any], int]]:
    """Each model and method that drew images, and how many."""
    made = [json.loads(text) for text in items.loc[items["source"].eq("generated"), "provenance"]]
    keys = ("model", "revision", "method", "licence", "non_commercial")
    counts = Counter(tuple(one.get(key) for key in keys) for one in made)
    return [(dict(zip(keys, values, strict=True)), number) for values, number in counts.items()]


def citation_of(spec: Spec) -> str | None:
    if spec.card.citation or not spec.card.authors:
        return spec.card.citation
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
