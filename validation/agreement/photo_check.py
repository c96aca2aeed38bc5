"""The photo check: whether the pools differ on real photographs as on their generated versions."""

from dataclasses import dataclass, replace
from itertools import combinations

import pandas as pd

from venire.study.study import Study
from venire.validation.agreement.of_study import question_data
from venire.validation.agreement.pools import QuestionData, compare_pools, item_means
from venire.validation.stats.analytic_intervals import mean_interval
from venire.validation.stats.bootstrap import Resampler
from venire.validation.stats.estimates import Estimate
from venire.validation.stats.significance import wilcoxon_p


@dataclass(frozen=True)
class PhotoCheck:
    """Two pools on one question, on photographs and on the generated items that they recreate.

    A gap is the first pool's mean of an item minus the second's.
    """

    question: str
    pools: tuple[str, str]
    twins: int  # photographs that recreate a generated item, and are rated
    r_generated: Estimate  # between the pools, on the generated items that have a twin
    r_photos: Estimate
    r_gaps: Estimate  # between the gaps of photographs and of their twins
    p: float | None  # Wilcoxon's paired test that the two kinds have the same gaps
    gaps: dict[str, tuple[Estimate, Estimate]]  # by variant: generated, then photographs


def photo_checks(study: Study) -> list[PhotoCheck]:
    twins = study.items[study.items["twin_of"].isin(study.items["item_id"])]
    checks = [
        _check(study, name, pools, twins)
        for name, question in study.spec.questions.items()
        for pools in combinations(study.spec.pools, 2)
        if question.scale and len(twins)
    ]
    return [check for check in checks if check]


def _check(
    study: Study, question: str, pools: tuple[str, str], twins: pd.DataFrame
) -> PhotoCheck | None:
    data = question_data(study, question)
    means = item_means(data).pivot(index="item_id", columns="pool", values="mean")
    means = means.reindex(columns=list(pools))
    gap = means[pools[0]] - means[pools[1]]
    twins = twins.assign(photo=twins["item_id"].map(gap), generated=twins["twin_of"].map(gap))
    twins = twins.dropna(subset=["photo", "generated"])
    if twins.empty:
        return None
    generated, photos = (
        compare_pools(_only(data, twins[ids]), *pools, seed=study.spec.seed).r
        for ids in ("twin_of", "item_id")
    )
    groups = twins["group_id"]
    resampler = Resampler.over(pd.factorize(groups, sort=True)[0], study.spec.seed)
    differences = (twins["photo"] - twins["generated"]).groupby(groups).mean()
    return PhotoCheck(
        question,
        pools,
        len(twins),
        generated,
        photos,
        resampler.correlation(twins["generated"].to_numpy(float), twins["photo"].to_numpy(float)),
        wilcoxon_p(differences.to_numpy(float), fewest=2),
        {
            str(variant): (mean_interval(rows["generated"]), mean_interval(rows["photo"]))
            for variant, rows in twins.groupby("variant")
        },
    )


def _only(data: QuestionData, items: pd.Series) -> QuestionData:
    ratings, norms = data.ratings, data.norms
    norms = norms if norms is None else norms[norms["item_id"].isin(items)]
    return replace(data, ratings=ratings[ratings["item_id"].isin(items)], norms=norms)
