"""The statistics that a release states. Writing and verifying one both take them from here."""

from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from typing import Any

import pandas as pd

from venire.publish.manifest import GATES, STATISTICS
from venire.specs.spec import Spec
from venire.study.comments import releasable
from venire.study.study import Study
from venire.tables import CONTENT
from venire.validation.agreement.of_study import question_data, study_agreement
from venire.validation.agreement.pools import item_means
from venire.validation.gates.gate_result import GateResult


def stated_statistics(study: Study, gates: Sequence[GateResult]) -> dict[str, Any]:
    """The content of each JSON file of statistics, by its name."""
    questions = as_stated(study_agreement(study), study)
    return {GATES: as_stated(gates, study), STATISTICS: {"questions": questions}}


def as_stated(value: Any, study: Study) -> Any:
    """Results as JSON data, without the fields that are newer than the study's method version.

    A new statistic names its version: `field(default=None, metadata={"since": 2})`.
    """
    if is_dataclass(value):
        known = (field for field in fields(value) if study.uses(field.metadata.get("since", 1)))
        value = {field.name: getattr(value, field.name) for field in known}
    if isinstance(value, dict):
        return {key: as_stated(one, study) for key, one in value.items()}
    return [as_stated(one, study) for one in value] if isinstance(value, list | tuple) else value


def as_released(study: Study) -> Study:
    """With the spec and the order of rows that its release gives back, for the same sentences."""
    content = {
        name: study.tables[name].sort_values("split", kind="stable", ignore_index=True)
        for name in CONTENT
    }
    comments = {"comments": releasable(study.spec, study.tables["comments"])}
    return Study(Spec.model_validate(study.spec.public()), {**study.tables, **content, **comments})


def with_consensus(study: Study) -> pd.DataFrame:
    """The items table as a release holds it."""
    return study.items.join(consensus_columns(study), on="item_id")


def consensus_columns(study: Study) -> pd.DataFrame:
    """By item: each pool's mean on a scale, or its commonest choice or vote if it has one."""
    columns = {}
    for name, question in study.spec.closed_questions.items():
        answers = study.ratings[study.ratings["question"].eq(name)]
        means = item_means(question_data(study, name)) if question.scale else None
        for pool in study.spec.pools:
            if means is None:
                found = _modal_choice(answers[answers["pool"].eq(pool)])
            else:
                found = means[means["pool"].eq(pool)].set_index("item_id")["mean"]
            columns[f"consensus_{name}_{pool}"] = found.reindex(study.items["item_id"])
    return pd.DataFrame(columns, index=pd.Index(study.items["item_id"]))


def _modal_choice(ratings: pd.DataFrame) -> pd.Series:
    votes = ratings.groupby(["item_id", "choice"]).size().rename("votes").reset_index()
    leading = votes[votes["votes"] == votes.groupby("item_id")["votes"].transform("max")]
    return leading.drop_duplicates("item_id", keep=False).set_index("item_id")["choice"]
