"""What each pool would have said of all judged items: the result of `venire estimate`."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from venire._util.display import displayed
from venire._util.errors import InputError
from venire._util.text import abbreviate_list, pluralize
from venire.validation.agreement.question_agreement import QuestionAgreement
from venire.validation.audits.panel import judge_runs, main_runs
from venire.validation.audits.scales import AlignedScores, Scale, align_scores
from venire.validation.stats.estimates import Estimate
from venire.validation.stats.pool_data import Floats, Ints, Mask
from venire.validation.stats.ppi import PPIMean, p_same_mean, ppi_mean
from venire.validation.stats.significance import holm

_DOUBT = 0.01  # the adjusted p under which a sample does not look random


@dataclass(frozen=True)
class MeanRow(PPIMean):
    """Of all items, or where `by` is not empty, of those with one `label`."""

    question: str = ""
    judge: str = ""
    pool: str = ""
    by: str = ""
    label: str = ""


@displayed
@dataclass(frozen=True)
class PoolMeans:
    """The result of `venire.estimate`.

    Attributes:
        warnings: Signs that the rated items are no random sample, so that the estimates may be off.
        read: One line on what was read from files.
    """

    rows: list[MeanRow]
    warnings: list[str]
    notes: list[str]
    simulated: bool = False
    read: str = ""

    def _display_fields(self) -> dict[str, Any]:
        """For a notebook."""
        overall = (f"{row.judge}, {row.pool}: {row.mean:.2f}" for row in self.rows if not row.by)
        return {"mean": "; ".join(overall)}

    def as_dict(self) -> dict[str, Any]:
        """The JSON of `venire estimate`."""
        questions: dict[str, Any] = {}
        for row in self.rows:
            judges = questions.setdefault(row.question, {"judges": {}})["judges"]
            pools = judges.setdefault(row.judge, {"pools": {}})["pools"]
            stats = {
                key: value for key, value in asdict(row).items() if key in PPIMean.__annotations__
            }
            if row.by:
                pools[row.pool]["by"].setdefault(row.by, {})[row.label] = stats
            else:
                pools[row.pool] = stats | {"by": {}}
        about = {key: getattr(self, key) for key in ("warnings", "notes", "simulated")}
        return {"read": self.read, "questions": questions, **about}


def estimate_means(
    questions: Mapping[str, QuestionAgreement],
    judgments: pd.DataFrame,
    labels: Mapping[str, pd.Series],
    groups: pd.Series | None,
    judge_scale: Scale | None,
) -> PoolMeans:
    """`labels` and `groups` are by item id, and must cover the unrated items too."""
    found, fix = PoolMeans([], [], []), "Use the same ids and question names for judges and raters."
    scores = judgments[judgments["task"].eq("rating")]
    for name in scores["question"].dropna().unique():
        agreement = questions.get(question := str(name))
        if agreement is None:
            found.notes.append(f"'{name}' is left out: it has no ratings.")
        elif agreement.votes is not None or agreement.means.empty:
            found.notes.append(f"'{name}' is left out: its answers have no mean.")
            fix = "Rank the answers with --order, or code one of them as 1 and the others as 0."
        else:
            aligned = align_scores(question, agreement.answers, scores, judge_scale)
            coding = [f"{word} is {code:g}" for code, word in agreement.answer_names.items()]
            found.notes.extend([*aligned.notes, *[f"{name}: {', '.join(coding)}."] * bool(coding)])
            _add_question(found, question, agreement.means, aligned, labels, groups)
    if not any(row.rated for row in found.rows):
        what = " ".join(["No item has both a judge's score and ratings on a scale.", *found.notes])
        raise InputError(what, fix=fix)
    if not any(row.unrated for row in found.rows):
        found.notes.append("Every judged item is rated, so a judge adds nothing to the ratings.")
    return replace(found, notes=list(dict.fromkeys(found.notes)))


def _add_question(
    found: PoolMeans,
    name: str,
    means: pd.DataFrame,
    aligned: AlignedScores,
    labels: Mapping[str, pd.Series],
    groups: pd.Series | None,
) -> None:
    ids = pd.Index(sorted({*aligned.judgments["item_id"], *means.index}))
    alone = "\0" + ids.to_series()
    group = pd.factorize(alone if groups is None else groups.reindex(ids).fillna(alone))[0]
    for run in main_runs(judge_runs(aligned, ids, nominal=False)).values():
        judged = np.isfinite(run.values)
        facets = {by: one.reindex(ids[judged]) for by, one in labels.items()}
        for pool, column in means.reindex(ids).items():
            human, rated = column.to_numpy(), column.notna().to_numpy()
            data = human[judged], run.values[judged], group[judged]
            about = {"question": name, "judge": run.judge, "pool": str(pool)}
            found.rows.extend(_rows(*data, facets, not run.unmapped, aligned.scale, about))
            where = name + f", {pool}" * (means.shape[1] > 1)
            if signs := _signs_of_selection(rated[judged], *data[1:], facets, run.judge):
                found.warnings.append(
                    f"{where}: the rated items do not look like a random sample. They differ from "
                    f"the others in {abbreviate_list(signs, 4)}."
                )
            if lost := int((rated & ~judged).sum()):
                only = (
                    f"{where}: {run.judge} has no score for {pluralize(lost, 'rated item')}, and "
                    "its rows hold only for the items that it scored."
                )
                if p_same_mean(human[rated], judged[rated], group[rated]) < _DOUBT:
                    found.warnings.append(f"{only} People rate the others differently.")
                else:
                    found.notes.append(only)


def _rows(
    human: Floats,
    judge: Floats,
    groups: Ints,
    facets: Mapping[str, pd.Series],
    on_scale: bool,
    scale: Scale,
    about: dict[str, Any],
) -> Iterator[MeanRow]:
    subsets = {("", ""): np.ones(len(human), bool)} | dict(_subsets(facets))
    for (by, label), at in subsets.items():
        mean = ppi_mean(human[at], judge[at], groups[at], on_scale)
        with_judge, alone = _within(mean.mean, scale), _within(mean.ratings_only, scale)
        mean = replace(mean, mean=with_judge, ratings_only=alone)
        yield MeanRow(**vars(mean), **about, by=by, label=label)


def _within(estimate: Estimate, scale: Scale) -> Estimate:
    """No mean lies off the scale."""
    value, low, high = (
        None if one is None else float(np.clip(one, *scale))
        for one in (estimate.value, estimate.low, estimate.high)
    )
    return Estimate(value, low, high, estimate.reason)


def _subsets(facets: Mapping[str, pd.Series]) -> Iterator[tuple[tuple[str, str], Mask]]:
    for by, labels in facets.items():
        for label in sorted(labels.dropna().unique()):
            yield (by, str(label)), labels.eq(label).to_numpy(bool)


def _signs_of_selection(
    rated: Mask, judge: Floats, groups: Ints, facets: Mapping[str, pd.Series], name: str
) -> list[str]:
    if not len(judge):
        return []
    traits = {
        f"the mean score of {name}": judge,
        "the spread of its scores": np.abs(judge - judge.mean()),
    }
    traits |= {
        f"the share with the {by} {label}": at.astype(float) for (by, label), at in _subsets(facets)
    }
    p = holm(np.array([p_same_mean(values, rated, groups) for values in traits.values()]))
    return [trait for trait, own in zip(traits, p, strict=True) if own < _DOUBT]
