"""The report: one HTML file that needs no network, and stays quick at any size."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from venire._util.files import atomic_write
from venire.cards.html import page_sections, render_html
from venire.cards.item_views import item_view
from venire.cards.left_out import LeftOut, count_left_out
from venire.cards.markdown import render_markdown
from venire.cards.report.items import item_data
from venire.cards.thumbnails import ImageUrls, ReadImage, embedded_thumbnails, written_thumbnails
from venire.readers.table import write_csv
from venire.specs.gates import Divergence, Reliability
from venire.study.item_parts import Item, only_images
from venire.study.item_versions import prompt_of
from venire.study.study import Study
from venire.validation.agreement.exclusions import exclusion_effects
from venire.validation.agreement.model_rankings import ModelRankings, too_many_models
from venire.validation.agreement.photo_check import photo_checks
from venire.validation.agreement.question_agreement import QuestionAgreement
from venire.validation.agreement.rater_quality import flag_raters
from venire.validation.agreement.rating_files import AgreementResult
from venire.validation.agreement.study_outputs import vote_shares
from venire.validation.gates.gate_result import GateResult, headline
from venire.validation.gates.images import pair_matches
from venire.validation.images.measures_table import groups_in

CONTESTED, PAIRS, OFFENDERS = 12, 36, 6  # how many of each are shown
CHARACTERS = 1500  # of each text


def write_agreement_report(path: Path, title: str, found: AgreementResult) -> Path:
    """The report on rating files that come with no spec, and so with no gates or images."""
    page = render_html(
        "report.html",
        title=title,
        agreements=found.questions,
        leading=list(found.questions),
        contested={name: _contested(agreement) for name, agreement in found.questions.items()},
        left_out=[LeftOut("Set aside", why, n) for why, n in found.set_aside.items()],
        notes=found.notes,
        read=found.read,
        study=None,
    )
    return atomic_write(path, page)


def write_study_report(
    folder: Path,
    study: Study,
    gates: Sequence[GateResult],
    agreements: Mapping[str, QuestionAgreement],
    rankings: Mapping[str, ModelRankings],
    read_image: ReadImage,
    judgments: pd.DataFrame,
    round_name: str | None = None,
) -> tuple[Path, Path]:
    """Write the HTML report and the Markdown summary, and every item, rater and model as CSV.

    A round's report has a folder of its own, inside that of the others.
    """
    reports, up = (folder, "") if round_name is None else (folder.parent, "../")

    def linked(images: Collection[str]) -> dict[str, str]:
        return {
            key: up + path for key, path in written_thumbnails(read_image, reports, images).items()
        }

    claimed = {g.question for g in study.spec.gates if isinstance(g, Divergence | Reliability)}
    leading = [name for name in agreements if name in claimed] or list(agreements)
    contested = {name: _contested(agreements[name]) for name in leading}
    pairs = _pairs(study, agreements[leading[0]]) if leading else []
    offenders = {gate.gate: _offending_items(study, gate) for gate in gates}
    shown = {item for pair in pairs[:PAIRS] for item in pair["items"]}
    shown |= {row["item_id"] for rows in contested.values() for row in rows}
    shown |= {item for items in offenders.values() for item in items}
    urls = partial(embedded_thumbnails, read_image)
    rows = study.items[study.items["item_id"].isin(shown)].to_dict("records")
    plain = only_images(study.items)
    views = {} if plain else {row["item_id"]: item_view(row, CHARACTERS) for row in rows}
    page = render_html(
        "report.html",
        title=f"{study.spec.card.title or study.spec.name} {study.spec.version}",
        agreements=agreements,
        leading=leading,
        contested=contested,
        left_out=count_left_out(study),
        notes=too_many_models(study),
        study=study,
        headline=headline(gates, round_name),
        gates=gates,
        offenders=offenders,
        pairs=pairs[:PAIRS],
        pair_count=len(pairs),
        thumbnails=_thumbnails(study, rows, urls)
        if plain or pairs or any(offenders.values())
        else {},
        views=views,
        view_urls=urls({image for view in views.values() for image in view.images}),
        vote_shares=vote_shares(study),
        rankings=rankings,
        effects=exclusion_effects(study),
        photo_checks=photo_checks(study),
        flags=flag_raters(study),
        item_data=item_data(study, agreements, judgments, linked) if len(study.items) else None,
        sections=page_sections(study.tables, urls, reviewing=False),
    )
    for table in ("items", "raters") if agreements else ():
        parts = {name: getattr(agreement, table) for name, agreement in agreements.items()}
        rows = pd.concat(parts, names=["question"]).reset_index("question")
        write_csv(rows.round(4), folder / f"{table}.csv")
    _write_rankings(folder / "models.csv", rankings)
    values = {"study": study, "gates": gates, "headline": headline(gates, round_name)}
    summary = atomic_write(folder / "summary.md", render_markdown("summary.md", values))
    return atomic_write(folder / "report.html", page), summary


def _write_rankings(path: Path, rankings: Mapping[str, ModelRankings]) -> None:
    rows = [
        {"question": question, "pool": pool, **vars(one)}
        | {"score": one.score.value, "score_low": one.score.low, "score_high": one.score.high}
        for question, ranking in rankings.items()
        for pool, ranks in ranking.pools.items()
        for one in ranks
    ]
    if rows:
        write_csv(pd.DataFrame(rows).round(4), path)
    else:  # an earlier report's would pass for this one's
        path.unlink(missing_ok=True)


def _contested(agreement: QuestionAgreement) -> list[dict[Any, Any]]:
    items = agreement.items
    return items[items["standing"].eq("contested")].head(CONTESTED).to_dict("records")


def _pairs(study: Study, agreement: QuestionAgreement) -> list[dict[str, Any]]:
    """Each group's variants: those that do not match first, then the most contested."""
    matches = pair_matches(study) if study.must_match else {}
    failures = {first: found.failures for (first, _), found in matches.items() if found}
    gaps = dict(zip(agreement.items["item_id"], agreement.items["gap"], strict=True))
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
    """The items to show beside a gate that found a fault in their images."""
    if gate.status == "pass" or not gate.gate.startswith(("duplicates", "images", "recognition")):
        return []
    ids = study.items.dropna(subset="image")["item_id"]
    return list(ids[ids.isin(gate.offenders)][:OFFENDERS])


def _thumbnails(study: Study, rows: Sequence[Item], urls: ImageUrls) -> dict[str, Any]:
    """By item: its image, first prompt and variant."""
    items = [row for row in rows if isinstance(row["image"], str)]
    data, found = urls({item["image"] for item in items}), {}
    for item in items:
        prompts = filter(None, (prompt_of(item, language) for language in study.spec.languages))
        shown = {"data": data[item["image"]], "prompt": next(prompts, None)}
        found[item["item_id"]] = shown | {"variant": item["variant"]}
    return found
