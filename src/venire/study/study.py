"""`Study`: the input of every gate, report and release."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import TypeVar, cast

import pandas as pd

from venire.specs.spec import Spec, is_simulated
from venire.tables import TableName

Value = TypeVar("Value")


@dataclass(frozen=True)
class Study:
    """A resolved spec and its tables, from a workspace or a release alike.

    Attributes:
        method_version: That of the release that is being verified, whose gates and statistics
            are to be reproduced. None stands for the latest.
    """

    spec: Spec
    tables: Mapping[TableName, pd.DataFrame]
    method_version: int | None = None
    _cache: dict[object, object] = field(default_factory=dict, init=False, repr=False)

    def uses(self, method_version: int) -> bool:
        """Whether to apply what this method version introduced.

        A gate or statistic that changes its method keeps the old one for when this is false.
        """
        return self.method_version is None or self.method_version >= method_version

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


def once_per_study(compute: Callable[[Study], Value]) -> Callable[[Study], Value]:
    """Cache a function of a study, for what gates, report and card would each compute."""

    @wraps(compute)
    def cached(study: Study) -> Value:
        if compute not in study._cache:
            study._cache[compute] = compute(study)
        return cast(Value, study._cache[compute])

    return cached
