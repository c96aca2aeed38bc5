"""The methods paragraph. Each sentence rests on the spec or the tables, and is left out without."""

from collections.abc import Iterator, Sequence
from importlib.metadata import version

import pandas as pd

from venire._util.text import abbreviate_list, join_words, pluralize
from venire.cards.dataset.card import models_in
from venire.cards.paper.latex import escape
from venire.specs.questions import Pool
from venire.specs.spec import Spec
from venire.study.study import Study
from venire.tables import CONTENT
from venire.validation.agreement.of_study import study_agreement
from venire.validation.agreement.rater_quality import attention_checks
from venire.validation.audits.audit import Audit
from venire.validation.gates.gate_result import GateResult
from venire.validation.stats.bootstrap import RESAMPLES


def methods_paragraph(
    study: Study, gates: Sequence[GateResult], judgments: pd.DataFrame, audit: Audit | None
) -> str:
    """As LaTeX, with a sentence on each line."""
    simulated = [r"\textbf{The ratings are simulated: no person gave them.}"] * study.simulated
    facts = (
        *_content(study),
        *_raters(study),
        *_exclusions(study),
        *_judges(judgments),
        *_gates(gates),
    )
    return "\n".join([*simulated, *map(escape, facts), *_statistics(study, audit)]) + "\n"


def _content(study: Study) -> Iterator[str]:
    spec, sizes = study.spec, {name: len(study.tables[name]) for name in CONTENT}
    holds = join_words([pluralize(n, CONTENT[name].noun) for name, n in sizes.items() if n])
    title = spec.card.title or spec.name
    yield f"{title} (version {spec.version}) has {holds or 'no content yet'}."
    for model, count in models_in(study.items):
        revision = f" (revision {model['revision']})" if model["revision"] else ""
        yield f"{model['model']}{revision} generated {pluralize(count, 'image')}."


def _raters(study: Study) -> Iterator[str]:
    spec = study.spec
    for name, pool in spec.pools.items():
        own, norms = (rows[rows["pool"].eq(name)] for rows in (study.ratings, study.norms))
        language = f"language {pool.language}" * _states_language(spec, pool)
        about = "; ".join(filter(None, (language, pool.description))).rstrip(".")
        named = f"{name} ({about})" if about else name
        if len(own):
            counts = own.groupby(["item_id", "question"]).size()
            each = " to ".join(map(str, dict.fromkeys((counts.min(), counts.max()))))
            raters = pluralize(own["rater"].nunique(), "rater")
            items = pluralize(own["item_id"].nunique(), "item")
            yield f"In the pool {named}, {raters} rated {items}, with {each} per item and question."
        if len(norms):
            items = pluralize(norms["item_id"].nunique(), "item")
            yield f"The pool {named} is known by summary statistics of {items}."
    if asked := [
        f"{name} ({one.describe_answers()})" for name, one in spec.closed_questions.items()
    ]:
        yield f"The {'questions were' if len(asked) > 1 else 'question was'} {join_words(asked)}."
    answered, failed = map(int, attention_checks(study)[["asked", "failed"]].sum())
    if answered:
        yield f"Raters answered {pluralize(answered, 'attention check')}, and failed {failed:,}."


def _states_language(spec: Spec, pool: Pool) -> bool:
    """The default says nothing, unless a question is worded in it. A release writes it out."""
    wordings = (one.text for one in spec.questions.values() if isinstance(one.text, dict))
    return pool.language != Pool().language or any(pool.language in one for one in wordings)


def _exclusions(study: Study) -> Iterator[str]:
    exclude = study.spec.exclude
    raters = {name: why for name, why in exclude.raters.items() if name not in exclude.withdrawn}
    for noun, reasons in (("rater", raters), ("item", exclude.items)):
        if reasons:
            why = abbreviate_list(
                [f"“{one.rstrip('.')}”" for one in dict.fromkeys(reasons.values())], 4
            )
            yield f"We excluded {pluralize(len(reasons), noun)}: {why}."
    if exclude.withdrawn:
        gone = pluralize(len(exclude.withdrawn), "rater")
        yield f"{gone} withdrew, and their answers are not used."


def _judges(judgments: pd.DataFrame) -> Iterator[str]:
    for judge, own in judgments.reindex(
        columns=["judge", "condition", "revision", "value"]
    ).groupby("judge"):
        revisions = sorted(set(own["revision"].dropna()))
        revision = f" (revision {join_words(revisions)})" if revisions else ""
        under = abbreviate_list(sorted(set(own["condition"])), 4)
        lost = int(own["value"].isna().sum())
        unusable = f", of which {lost:,} could not be used" * bool(lost)
        given = pluralize(len(own), "judgment")
        yield f"The judge {judge}{revision} gave {given} (prompts: {under}){unusable}."


def _gates(gates: Sequence[GateResult]) -> Iterator[str]:
    if failing := [gate.gate for gate in gates if gate.blocks]:
        yield f"These of the study's checks do not pass: {abbreviate_list(failing, 10)}."
    for gate in (gate for gate in gates if gate.waiver):
        why = str(gate.waiver).rstrip(".")
        yield f"The check {gate.gate} did not pass, and was waived: “{why}”."


def _statistics(study: Study, audit: Audit | None) -> Iterator[str]:
    found = study_agreement(study).values()
    if any(own.alpha.value is not None for one in found for own in one.pools.values()):
        yield r"Inter-rater reliability is Krippendorff's $\alpha$~\cite{krippendorff2011}."
    if any(two.r_corrected.value is not None for one in found for two in one.between):
        yield r"Correlations between pools are also given disattenuated~\cite{spearman1904}."
    if audit and audit.panels:
        runs = (run for panel in audit.panels.values() for run in panel.main.values())
        prompts = list(dict.fromkeys(f"{run.judge} under “{run.condition}”" for run in runs))
        yield escape(f"Judges are scored against each pool separately: {join_words(prompts)}.")
    if audit and "comparisons" in audit.tables:
        yield r"Pairs of judges are compared under Holm's correction~\cite{holm1979}."
    if tested := [
        row for row in (audit.leading("alt_test") if audit else ()) if not row.extras["reason"]
    ]:
        yield (
            r"The alt-test~\cite{calderon2025} asks whether a judge can replace a rater "
            rf"($\varepsilon = {tested[0].extras['epsilon']}$)."
        )
    if audit or len(study.ratings) + len(study.norms):
        yield (
            r"Confidence intervals are 95\%, and rest on a cluster bootstrap over groups of items "
            f"({RESAMPLES:,} resamples)."
        )
    yield escape(f"The analysis used venire {version('venire')} and the seed {study.spec.seed}.")
