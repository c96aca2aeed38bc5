"""A `Study` straight from tables of answers, for the gates that need no images or workspace."""

import numpy as np
import pandas as pd

from venire.specs.gates import Divergence
from venire.specs.spec import Spec
from venire.study.item_versions import shown_now
from venire.study.rating_status import with_rating_status
from venire.study.study import Study
from venire.tables import make_table
from venire.validation.gates import pools
from venire.validation.gates.exclusions import claims_before_exclusions
from venire.validation.gates.independence import copies, mirrored_pools
from venire.validation.gates.waivers import waived

RELIABLE = {"check": "reliability", "question": "q"}
DIVERGENT = {"check": "divergence", "question": "q"}
EARLIER = "e" * 64  # for `shown`: a version of an item that is no longer the current one


def item_id(number):
    """Items come in pairs: 0 and 1 are one group."""
    return f"g{number // 2:05}-{'ab'[number % 2]}"


def answers(round="main", **matrices):
    """Ratings on `q` from each pool's matrix of raters by items, with NaN for no rating."""
    parts = []
    for pool, matrix in matrices.items():
        matrix = np.asarray(matrix, dtype=float)
        rater, item = np.nonzero(~np.isnan(matrix))
        items = np.array([item_id(number) for number in range(matrix.shape[1])])
        raters = np.array([f"{pool}-{number + 1:02}" for number in range(len(matrix))])
        columns = {"item_id": items[item], "rater": raters[rater], "value": matrix[rater, item]}
        parts.append(pd.DataFrame(columns).assign(pool=pool))
    return pd.concat(parts, ignore_index=True).assign(question="q", round=round, role="normal")


def attention_checks(pool, failures, asked=3):
    """`failures` has, for each rater of the pool, how many checks they fail."""
    given = np.where(np.arange(asked) < np.array(failures)[:, None], 2, 1)
    return answers(**{pool: given}).assign(role="attention", expected=1.0)


def study_of(*parts, question=None, removed=(), **keys):
    """The study with these ratings, less the `removed` items. `keys` are those of the spec."""
    ratings = pd.concat(parts, ignore_index=True)
    usual = {
        "pools": {pool: {} for pool in ratings["pool"].unique()},
        "questions": {
            name: {"text": "How good?", **(question or {"scale": [1, 5]})}
            for name in ratings["question"].unique()
        },
        "rounds": ["main"],
    }
    spec = Spec(name="s", version="1.0.0", **usual | keys)
    ids = pd.Series(ratings["item_id"].unique())
    items = pd.DataFrame({"item_id": ids, "group_id": ids.str[:-2], "variant": ids.str[-1]})
    items = items.assign(image="0" * 64)
    ratings = ratings.reindex(columns=NOTHING["ratings"].columns)
    alike = shown_now(spec, items.head(1), ratings.assign(item_id=ids[0]))
    shown = ratings["shown"].astype("str").fillna(alike)
    ratings = ratings.assign(shown=shown, status="ok", simulated=False)
    items = items[~ids.isin([*removed, *spec.exclude.items])]
    ratings = with_rating_status(spec, items, ratings, set(spec.exclude.items))
    return Study(spec, NOTHING | {"items": items, "ratings": ratings})


NOTHING = {name: make_table(name, []) for name in ("ratings", "norms")}


def claims_pass(study):
    """Whether the spec's reliability and divergence gates pass."""
    return all(
        result.status == "pass"
        for gate in study.spec.gates
        for run in [pools.divergence if isinstance(gate, Divergence) else pools.reliability]
        for result in run(gate, study)
    )


def blocking(study):
    """By id, the gates on exclusions, copies and mirrored pools that block the study."""
    results = (*claims_before_exclusions(study), *copies(study), *mirrored_pools(study))
    return {one.gate: one for one in results if waived(one, study.spec.waivers).blocks}
