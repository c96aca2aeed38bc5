"""Agreement on the questions of a study, with its spec's levels, seed and thresholds."""

import pandas as pd

from venire._util.progress import progress
from venire.specs.gates import Divergence
from venire.study.study import Study, once_per_study
from venire.validation.agreement.pools import Agreement, QuestionData, agreement
from venire.validation.agreement.votes import VOTE_COLUMNS, on_ordered_votes
from venire.validation.stats.estimates import Thresholds


def question_data(study: Study, question: str) -> QuestionData:
    """The ratings and norms that count, on one question."""
    asked = study.spec.questions[question]
    data = QuestionData(
        ratings=study.ratings[study.ratings["question"].eq(question)],
        level=asked.measured_as,
        norms=study.norms[study.norms["question"].eq(question)],
        groups=study.column("group_id"),
        scale=asked.span,
        pools=tuple(study.spec.pools),
    )
    return on_ordered_votes(data) if asked.compare else data


def question_votes(study: Study, question: str) -> pd.DataFrame:
    """Every vote that was cast in earnest: `neither` and repeats too. See `VOTE_COLUMNS`."""
    ratings = study.tables["ratings"]
    cast = ratings["status"].eq("ok") & ratings["role"].ne("attention")
    votes = ratings[cast & ratings["question"].eq(question)]
    return votes.assign(repeat=votes["role"].eq("repeat")).reindex(columns=VOTE_COLUMNS)


def question_thresholds(study: Study, question: str) -> Thresholds:
    """Those of the question's first divergence gate, so that reports agree with it."""
    gates = [gate for gate in study.spec.gates if isinstance(gate, Divergence)]
    return next((thresholds_of(g) for g in gates if g.question == question), Thresholds())


def thresholds_of(gate: Divergence) -> Thresholds:
    return Thresholds(gate.min_reliability, gate.max_r, gate.min_shift, gate.new_raters)


@once_per_study
def study_agreement(study: Study) -> dict[str, Agreement]:
    """Agreement within and between the pools, by question."""
    found = {}
    with progress("Computing agreement", len(study.spec.closed_questions)) as advance:
        for question in study.spec.closed_questions:
            data, thresholds = question_data(study, question), question_thresholds(study, question)
            found[question] = agreement(data, thresholds=thresholds, seed=study.spec.seed)
            advance()
    return found
