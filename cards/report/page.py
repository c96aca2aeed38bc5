"""The report: one HTML file that needs no network, and stays quick at any size."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from venire._util.files import atomic_write
from venire.cards.content_sections import page_sections
from venire.cards.html import render_html
from venire.cards.losses import Loss, losses
from venire.cards.markdown import render_markdown
from venire.cards.thumbnails import ImageUrls, ReadImage, embedded_thumbnails
from venire.readers.table import write_csv
from venire.specs.gates import Divergence, Reliability
from venire.study.item_versions import prompt_of
from venire.study.study import Study
from venire.validation.agreement.exclusions import exclusion_effects
from venire.validation.agreement.photo_check import photo_checks
from venire.validation.agreement.question_agreement import QuestionAgreement
from venire.validation.agreement.rater_quality import flag_raters
from venire.validation.gates.gate_result import GateResult, headline
from venire.validation.gates.images import pair_matches
from venire.validation.images.measures_table import groups_in

CONTESTED, PAIRS, OFFENDERS = 12, 36, 6  # how many of each are shown


def write_agreement_report(
    path: Path,
    title: str,
    findings: Mapping[str, QuestionAgreement],
    set_aside: Mapping[str, int],
    notes: Sequence[str],
) -> Path:
    """The report on rating files that come with no spec, and so with no gates or pictures."""
    page = render_html(
        "report.html",
        title=title,
        findings=findings,
        leading=list(findings),
        contested={name: _contested(finding) for name, finding in findings.items()},
        losses=[Loss("Answers set aside", reason, count) for reason, count in set_aside.items()],
        notes=notes,
        study=None,
    )
    return atomic_write(path, page)


def write_study_report(
    folder: Path,
    study: Study,
    gates: Sequence[GateResult],
    findings: Mapping[str, QuestionAgreement],
    read_image: ReadImage,
) -> tuple[Path, Path]:
    """Write the HTML report and the Markdown summary, and every item and rater as CSV."""
    claimed = {g.question for g in study.spec.gates if isinstance(g, Divergence | Reliability)}
    leading = [name for name in findings if name in claimed] or list(findings)
    contested = {name: _contested(findings[name]) for name in leading}
    pairs = _pairs(study, findings[leading[0]]) if leading else []
    offenders = {gate.gate: _offending_items(study, gate) for gate in gates}
    shown = {item for pair in pairs[:PAIRS] for item in pair["items"]}
    shown |= {row["item_id"] for rows in contested.values() for row in rows}
    shown |= {item for items in offenders.values() for item in items}
    urls = partial(embedded_thumbnails, read_image)
    page = render_html(
        "report.html",
        title=f"{study.spec.card.title or study.spec.name} {study.spec.version}",
        findings=findings,
        leading=leading,
        contested=contested,
        losses=losses(study),
        notes=(),
        study=study,
        headline=headline(gates),
        gates=gates,
        offenders=offenders,
        pairs=pairs[:PAIRS],
        pair_count=len(pairs),
        pictures=_thumbnails(study, shown, urls),
        effects=exclusion_effects(study),
        photo_checks=photo_checks(study),
        flags=flag_raters(study),
        sections=page_sections(study.tables, urls, reviewing=False),
    )
    for table in ("items", "raters") if findings else ():
        parts = {name: getattr(finding, table) for name, finding in findings.items()}
        rows = pd.concat(parts, names=["question"]).reset_index("question")
        write_csv(rows.round(4), folder / f"{table}.csv")
    values = {"study": study, "gates": gates, "headline": headline(gates)}
    summary = atomic_write(folder / "summary.md", render_markdown("summary.md", values))
    return atomic_write(folder / "report.html", page), summary


def _contested(finding: QuestionAgreement) -> list[dict[Any, Any]]:
    items = finding.items
    return items[items["standing"].eq("contested")].head(CONTESTED).to_dict("records")


def _pairs(study: Study, finding: QuestionAgreement) -> list[dict[str, Any]]:
    """Each group's variants: those that do not match first, then the most contested."""
    matches = pair_matches(study) if study.must_match else {}
    failures = {first: found.failures for (first, _), found in matches.items() if found}
    gaps = dict(zip(finding.items["item_id"], finding.items["gap"], strict=True))
    pairs = [
        {
            "group": group,
            "items": items,
            "failures": [reason for item in items for reason in failures.get(item, ())],
            "gap": max(gaps.get(item, 0) for item in items),
        }
        for (_, group), items in groups_in(study.items).items()
    ]
    return sorted(pairs, key=lambda pair: (not pair["failures"], -pair["gap"]))


def _offending_items(study: Study, gate: GateResult) -> list[str]:
    """Pictures help where the fault lies in them."""
    if gate.status == "pass" or not gate.gate.startswith(("duplicates", "images", "recognition")):
        return []
    return list(study.items.loc[study.items["item_id"].isin(gate.offenders), "item_id"][:OFFENDERS])


def _thumbnails(study: Study, ids: set[str], urls: ImageUrls) -> dict[str, Any]:
    """By item: its image, first prompt and variant."""
    items = study.items[study.items["item_id"].isin(ids)].to_dict("records")
    data, found = urls({item["image"] for item in items}), {}
    for item in items:
        prompts = filter(None, (prompt_of(item, language) for language in study.spec.languages))
        shown = {"data": data[item["image"]], "prompt": next(prompts, None)}
        found[item["item_id"]] = shown | {"variant": item["variant"]}
    return found
