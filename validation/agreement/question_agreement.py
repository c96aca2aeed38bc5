"""Agreement on one question, overall and broken down, from a study or from plain files."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from venire._util.display import displayed
from venire._util.frames import row_dicts
from venire._util.votes import VOTES
from venire.validation.agreement.breakdown import classify_items, rater_effects, split_by
from venire.validation.agreement.pools import Agreement, QuestionData, item_means
from venire.validation.stats.estimates import Thresholds

if TYPE_CHECKING:  # `agree` has no study, and starts sooner without its schemas
    from venire.study.study import Study


@displayed
@dataclass(frozen=True)
class QuestionAgreement:
    """Agreement on one question. The breakdowns are computed on first use."""

    answers: QuestionData
    overall: Agreement
    facets: Mapping[str, pd.Series] = field(default_factory=dict)  # each item's label, by facet
    answer_names: Mapping[float, str] = field(default_factory=dict)
    thresholds: Thresholds = field(default_factory=Thresholds)
    seed: int = 0
    votes: pd.DataFrame | None = None  # of a comparison: all of them, as `VOTE_COLUMNS`

    @cached_property
    def by(self) -> dict[str, dict[str, Agreement]]:
        """Agreement within each category, variant or other facet."""
        return {
            facet: split_by(self.answers, labels, thresholds=self.thresholds, seed=self.seed)
            for facet, labels in self.facets.items()
        }

    @cached_property
    def means(self) -> pd.DataFrame:
        """Items by pools. Answers without an order have no mean, and give no columns."""
        if self.overall.level == "nominal":
            return pd.DataFrame(index=pd.Index([], name="item_id", dtype="str"))
        means = item_means(self.answers).pivot(index="item_id", columns="pool", values="mean")
        return means[[pool for pool in self.overall.pools if pool in means]]

    @cached_property
    def items(self) -> pd.DataFrame:
        """Each item's class (`standing`), `gap` and means; widest gap first."""
        items = classify_items(self.answers).join(self.means.add_prefix("mean_"), on="item_id")
        return items.sort_values("gap", ascending=False, kind="stable", ignore_index=True)

    @cached_property
    def raters(self) -> pd.DataFrame:
        """Each rater's `effect` on their pool's alpha, the most harmful first."""
        return rater_effects(self.answers).sort_values("effect", kind="stable", ignore_index=True)

    def _display_fields(self) -> dict[str, Any]:
        """For a notebook."""
        hidden = dict.fromkeys(
            ("answers", "overall", "facets", "answer_names", "thresholds", "votes")
        )
        return hidden | {"pools": self.overall.pools, "between": self.overall.between}

    def as_dict(self, details: bool = False) -> dict[str, Any]:
        by = {
            facet: {label: asdict(part) for label, part in parts.items()}
            for facet, parts in self.by.items()
        }
        tables = {"items": self.items, "raters": self.raters} if details else {}
        rows = {name: row_dicts(table) for name, table in tables.items()}
        return asdict(self.overall) | {"by": by} | rows


def agreement_fields(questions: Mapping[str, QuestionAgreement]) -> dict[str, Any]:
    """The tables of several questions, for a notebook."""
    return {
        "questions": ", ".join(questions),
        "pools": {name: one.overall.pools for name, one in questions.items()},
        "between": {name: one.overall.between for name, one in questions.items()},
    }


def question_agreements(study: "Study") -> dict[str, QuestionAgreement]:
    from venire.validation.agreement import of_study

    columns = {name: study.column(name) for name in ("category", "variant", "source")}
    facets = {name: labels for name, labels in columns.items() if labels.nunique() > 1}
    return {
        name: QuestionAgreement(
            of_study.question_data(study, name),
            of_study.study_agreement(study)[name],
            facets,
            VOTES if question.compare else question.names,
            of_study.question_thresholds(study, name),
            study.spec.seed,
            of_study.question_votes(study, name) if question.compare else None,
        )
        for name, question in study.spec.closed_questions.items()
    }
