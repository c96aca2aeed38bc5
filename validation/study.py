"""A resolved spec with its tables: all that gates, reports and releases look at."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from venire.core.progress import progress
from venire.core.tables import TableName
from venire.specs.gates import Divergence
from venire.specs.spec import Spec, is_simulated
from venire.validation.agreement import Agreement, Answers, agreement
from venire.validation.stats.results import Thresholds


@dataclass(frozen=True)
class Study:
    spec: Spec
    tables: Mapping[TableName, pd.DataFrame]

    @property
    def items(self) -> pd.DataFrame:
        return self.tables["items"]

    @cached_property
    def ratings(self) -> pd.DataFrame:
        """The ratings that count."""
        ratings = self.tables["ratings"]
        return ratings[ratings["status"].eq("ok") & ratings["role"].eq("normal")]

    @cached_property
    def norms(self) -> pd.DataFrame:
        """The norms that count."""
        norms = self.tables["norms"]
        return norms[norms["status"].eq("ok")]

    @property
    def simulated(self) -> bool:
        rounds = any(is_simulated(name) for name in self.spec.rounds)
        return bool(rounds or self.ratings["simulated"].any() or self.norms["simulated"].any())

    @property
    def must_match(self) -> bool:
        """Whether pairs are held to the measures: generated ones always, others on request."""
        asked = any(gate.check == "match" for gate in self.spec.gates)
        return asked or bool(self.items["source"].eq("generated").any())

    def column(self, name: str) -> pd.Series:
        """A column of the items table, by item id."""
        return self.items.set_index("item_id")[name]

    def answers(self, question: str) -> Answers:
        return Answers(
            ratings=self.ratings[self.ratings["question"].eq(question)],
            level=self.spec.questions[question].measured_as,
            norms=self.norms[self.norms["question"].eq(question)],
            groups=self.column("group_id"),
            scale=self.spec.questions[question].span,
            pools=tuple(self.spec.pools),
        )

    def thresholds(self, question: str) -> Thresholds:
        """Those of the question's first divergence gate, so that reports agree with it."""
        gates = [gate for gate in self.spec.gates if isinstance(gate, Divergence)]
        return next((thresholds_of(g) for g in gates if g.question == question), Thresholds())

    @cached_property
    def agreement(self) -> dict[str, Agreement]:
        """By question. Computed once, because gates, report and card all show it."""
        found = {}
        with progress("Computing agreement", len(self.spec.questions)) as advance:
            for question in self.spec.questions:
                thresholds, seed = self.thresholds(question), self.spec.seed
                found[question] = agreement(
                    self.answers(question), thresholds=thresholds, seed=seed
                )
                advance()
        return found


def thresholds_of(gate: Divergence) -> Thresholds:
    return Thresholds(gate.min_reliability, gate.max_r, gate.min_shift)
