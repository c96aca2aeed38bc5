"""Visual grounding: whether a judge's verdict follows edits to the image (VGS and GEDR)."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from venire.tables.judgments import GROUNDING_CALLS
from venire.validation.agreement.pools import group_codes
from venire.validation.audits.schema import Extras, Row, declare_table
from venire.validation.stats.bootstrap import quotient
from venire.validation.stats.estimates import Estimate, above, below, undefined
from venire.validation.stats.pool_data import Floats
from venire.validation.stats.sample import Sample, facet_samples

THRESHOLD = 0.1  # a VGS below it would get a judge rejected
OTHER_THRESHOLDS = (0.05, 0.2)
GUESSING = 0.5  # the most GEDR that a judge gets without the image, if the texts give no hint
MAX_NOISE = 0.1

_CALLS = tuple(" ".join(call) for call in GROUNDING_CALLS)
_OPTIONAL = ("blank clean", "blank corrupted", "image_flip clean", "image_null clean")

GROUNDING = declare_table(
    "grounding",
    keys="judge condition by label",
    statistics="vgs gedr delta_flip delta_null miss uptake accepts gedr_blank gedr_over_blind "
    "vgs_clean read_original read_edited miss_corrected",
    extras="incomplete verdict verdict_at_0.05 verdict_at_0.2",
)


def audit_grounding(judgments: pd.DataFrame, probes: pd.DataFrame, seed: int) -> Iterator[Row]:
    """`probes` is indexed by id, and has `group_id`. Its other columns split the results."""
    for (judge, condition), rows in judgments.groupby(["judge", "condition"], sort=False):
        verdicts = rows.assign(call=rows["view"] + " " + rows["text"]).pivot(
            index=["item_id", "sample"], columns="call", values="value"
        )
        verdicts = verdicts.reindex(columns=[*_CALLS, *_OPTIONAL])
        ids = verdicts.index.get_level_values("item_id")
        groups = group_codes(probes["group_id"], ids)
        facets = {name: probes[name].reindex(ids) for name in probes.columns if name != "group_id"}
        for keys, at, subset in facet_samples(groups, facets, seed):
            calls = dict(zip(verdicts.columns, verdicts.to_numpy(float)[at].T, strict=True))
            sample = subset.having(*(calls[name] for name in _CALLS))
            stats = _statistics(sample, calls)
            complete = ids[at][sample.used].nunique()
            extras: Extras = {
                "incomplete": ids[at].nunique() - complete,
                "verdict": _verdict(stats, THRESHOLD),
                **{f"verdict_at_{t}": _verdict(stats, t) for t in OTHER_THRESHOLDS},
            }
            about = {"judge": str(judge), "condition": str(condition), **keys}
            yield GROUNDING.row(about, complete, stats, extras)


def _verdict(stats: Mapping[str, Estimate], threshold: float) -> str:
    vgs, over_blind = stats["vgs"], stats["gedr_over_blind"]
    if vgs.low is not None and vgs.low >= threshold:
        return "responds to edits"
    if below(vgs, threshold) and above(over_blind, 0):
        return "certified false alarm"
    if below(vgs, threshold) and below(over_blind, 0):
        return "consistent with image-blind"
    return "inconclusive"


def _statistics(sample: Sample, calls: Mapping[str, Floats]) -> dict[str, Estimate]:
    clean, corrupted, flipped, control = (calls[name] for name in _CALLS)
    gedr, flip, null, gap, accepts = sample.means(
        clean > corrupted,
        flipped != corrupted,
        control != corrupted,
        clean - corrupted,
        (clean + corrupted) / 2,
    )
    blanks = calls["blank clean"], calls["blank corrupted"]
    blanked = sample.having(*blanks, why_empty="the judge was shown no blank image")
    blind = blanked.mean(blanks[0] > blanks[1])
    others = calls["image_flip clean"], calls["image_null clean"]
    unjudged = "the clean text was not judged beside the edit and the control"
    varied = sample.having(*others, why_empty=unjudged)
    moved = (others[0] != clean) * 1.0 - (others[1] != clean)
    over_blind = sample.rate(gedr - np.fmax(GUESSING, blind), -1)
    stats = {
        "vgs": sample.rate(flip - null, -1),
        "gedr": sample.rate(gedr),
        "delta_flip": sample.rate(flip),
        "delta_null": sample.rate(null),
        "miss": sample.rate(gedr - flip, -1),
        "uptake": sample.estimate(quotient(flip, gedr), 0)
        if above(over_blind, 0)
        else undefined("the judge is not shown to read the image"),
        "accepts": sample.rate(accepts),
        "gedr_blank": blanked.rate(blind),
        "gedr_over_blind": over_blind,
        "vgs_clean": varied.rate(varied.mean(moved), -1),
    }
    return stats | _noise_corrected(sample, gap, flip - null, null)


def _noise_corrected(sample: Sample, gap: Floats, vgs: Floats, null: Floats) -> dict[str, Estimate]:
    """Reading accuracy before and after the edit, if verdicts flip independently at random."""
    steady = np.where(null < 0.5, 1 - 2 * null, np.nan)
    original, edited = gap / np.sqrt(steady), vgs / steady
    draws = {"read_original": original, "read_edited": edited, "miss_corrected": original - edited}
    noise = sample.rate(null)
    if noise.high is not None and noise.high >= 0.5:
        reason = "the verdicts may be as noisy as a coin, so the noise cannot be removed"
        return dict.fromkeys(draws, undefined(reason))
    why = "the verdicts are as noisy as a coin"
    return {name: sample.rate(found, -1, why) for name, found in draws.items()}
