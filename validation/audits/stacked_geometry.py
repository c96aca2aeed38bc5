"""Principal angles over several questions at once, and the change between versions of a judge."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from venire.validation.audits.geometry import degrees, null_angle
from venire.validation.audits.human_baseline import (
    BASELINE_RATERS,
    HeldOut,
    matched_angles,
    why_no_baseline,
)
from venire.validation.audits.panel import JudgeRun, Panel
from venire.validation.audits.permutation_null import group_permutations, p_value
from venire.validation.audits.schema import Row, declare_table
from venire.validation.stats.bootstrap import quotient
from venire.validation.stats.estimates import Estimate
from venire.validation.stats.pool_data import Floats
from venire.validation.stats.sample import Sample

VARIANCE_KEPT, PERMUTATIONS = 0.95, 300

STACKED = declare_table(
    "stacked",
    keys="judge pool",
    statistics="rank rank_raters r angle angle_matched floor gap angle_chance",
    extras="p questions",
    tests="chance",
)
VERSIONS = declare_table(
    "versions",
    keys="before after pool",
    statistics="stretch rotation residual along toward r_before r_after r_change spread_change",
    extras="questions",
)


def audit_stacked(panels: Sequence[Panel]) -> Iterator[Row]:
    for judge, name in dict.fromkeys((j, n) for p in panels for j in p.main for n in p.pools):
        own = [panel for panel in panels if judge in panel.main and name in panel.pools]
        if len(own) < 2:
            continue
        pools = [panel.pools[name] for panel in own]
        scores = _stack(own, [panel.main[judge].single for panel in own])
        means = _stack(own, [pool.mean for pool in pools])
        sample = own[0].sample.having(*scores, *means)
        if sample.size <= 2 * len(own):  # the two spaces would meet whatever the scores
            continue
        held = []
        for held_out in zip(*(pool.held_out(BASELINE_RATERS) for pool in pools), strict=False):
            rater, rest = (_stack(own, columns) for columns in zip(*held_out, strict=True))
            rated = sample.having(*rest)
            if rated.size > 2 * len(own):
                blocks = (_covariance_blocks(rated, one, rest) for one in (rater, scores))
                of_rater, of_judge = (_signed_angle(*three) for three in blocks)
                held.append(HeldOut(of_rater, of_judge, rated.size))
        withheld = next(filter(None, (why_no_baseline(panel, name) for panel in own)), None)
        stats = _stacked_statistics(sample, scores, means)
        stats |= matched_angles(sample, held, pools[0], withheld)
        null: Floats = np.zeros(0)
        if stats["angle"].value is not None:
            null = _null_angles(own[0], sample, scores, means)
        stats["angle_chance"], p = null_angle(null), p_value(null, stats["angle"])
        extras = {"p": p, "questions": ", ".join(panel.question for panel in own)}
        yield STACKED.row({"judge": judge, "pool": name}, sample.size, stats, extras, {"chance": p})


def audit_versions(panels: Sequence[Panel], before: str, after: str) -> Iterator[Row]:
    """Decompose the change from `before` to `after`, each a judge or `judge@condition`."""
    for name in dict.fromkeys(name for panel in panels for name in panel.pools):
        found = [(p, run_named(p, before), run_named(p, after)) for p in panels if name in p.pools]
        own = [(panel, old, new) for panel, old, new in found if old and new]
        if not own:
            continue
        used = [panel for panel, _, _ in own]
        columns = [(old.single, new.single, panel.pools[name].mean) for panel, old, new in own]
        olds, news, means = (_stack(used, column) for column in zip(*columns, strict=True))
        sample = used[0].sample.having(*olds, *news, *means)
        trios = zip(olds, news - olds, means, strict=True)
        gram = np.sum([sample.covariances(*trio) for trio in trios], axis=0)
        about = {"before": before, "after": after, "pool": name}
        extras = {"questions": ", ".join(panel.question for panel in used)}
        yield VERSIONS.row(about, sample.size, _decompose_change(sample, gram), extras)


def run_named(panel: Panel, name: str) -> JudgeRun | None:
    named = (run for run in panel.runs if f"{run.judge}@{run.condition}" == name)
    return panel.main.get(name) or next(named, None)


def _stack(panels: Sequence[Panel], columns: Sequence[Floats]) -> Floats:
    """One row per question, aligned on the first question's items."""
    own = (pd.Series(column, panel.ids) for panel, column in zip(panels, columns, strict=True))
    return np.array([series.reindex(panels[0].ids).to_numpy() for series in own])


def _decompose_change(sample: Sample, gram: Floats) -> dict[str, Estimate]:
    """From the inner products of the old scores s, the change d and the raters' means h."""
    (ss, sd, sh), (_, dd, dh), hh = gram[:, 0].T, gram[:, 1].T, gram[:, 2, 2]
    share = quotient(sh, ss)
    along = quotient(sd, np.sqrt(np.abs(ss * dd)))
    toward = quotient(dh - share * sd, np.sqrt(np.abs((hh - share * sh) * dd).round(14)))
    new = np.abs(ss + 2 * sd + dd)
    r_before, r_after = quotient(sh, np.sqrt(np.abs(ss * hh))), quotient(sh + dh, np.sqrt(new * hh))
    why = "the scores did not change, or the first version or the raters give one answer only"
    shares = {"stretch": along**2, "rotation": toward**2, "residual": 1 - along**2 - toward**2}
    signed = {"along": along, "toward": toward, "r_before": r_before, "r_after": r_after}
    return {
        **{name: sample.estimate(draws, 0, 1, why) for name, draws in shares.items()},
        **{name: sample.estimate(draws, -1, 1, why) for name, draws in signed.items()},
        "r_change": sample.estimate(r_after - r_before, why=why),
        "spread_change": sample.estimate(np.sqrt(quotient(new, ss)), why=why),
    }


def _stacked_statistics(sample: Sample, scores: Floats, means: Floats) -> dict[str, Estimate]:
    blocks = _covariance_blocks(sample, scores, means)
    own, theirs, cross = (np.trace(block, axis1=1, axis2=2) for block in blocks)
    return {
        "rank": sample.estimate(_rank(blocks[0])),
        "rank_raters": sample.estimate(_rank(blocks[1])),
        "r": sample.estimate(quotient(cross, np.sqrt(np.abs(own * theirs))), -1, 1),
        "angle": sample.estimate(_largest_angle(*blocks)),
    }


def _covariance_blocks(sample: Sample, x: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
    """The draws of the covariances within `x`, within `y`, and between the two."""
    size, matrix = len(x), sample.covariances(*x, *y)
    return matrix[:, :size, :size], matrix[:, size:, size:], matrix[:, :size, size:]


def _null_angles(panel: Panel, sample: Sample, scores: Floats, means: Floats) -> Floats:
    x, y = (m[:, sample.used] - m[:, sample.used].mean(axis=1)[:, None] for m in (scores, means))
    batches = group_permutations(panel.groups[sample.used], PERMUTATIONS, panel.seed)
    cross = np.concatenate([x @ y.T[orders] for orders in batches])
    return _largest_angle((x @ x.T)[None], (y @ y.T)[None], cross)


def _rank(covariances: Floats) -> Floats:
    """How many directions hold 95% of the variance. NaN if there is none."""
    variance = np.linalg.eigvalsh(np.nan_to_num(covariances))[:, ::-1].cumsum(axis=1)
    needed = 1 + (variance < VARIANCE_KEPT * variance[:, -1:] * (1 - 1e-12)).sum(axis=1)
    return np.where(variance[:, -1] > 0, needed, np.nan)


def _signed_angle(first: Floats, second: Floats, cross: Floats) -> Floats:
    """The largest angle, or 180 less that if `first` reverses a leading direction of `second`."""
    angle, rank = _largest_angle(first, second, cross), _rank(second[:1])[0]
    if np.isnan(rank):
        return angle
    axes = np.linalg.eigh(np.nan_to_num(second[0]))[1][:, -int(rank) :]
    along = np.einsum("qk,dqr,rk->dk", axes, cross, axes)
    return np.where((along < 0).any(axis=1), 180 - angle, angle)


def _largest_angle(first: Floats, second: Floats, cross: Floats) -> Floats:
    """The largest principal angle of two sets of leading directions, from their covariances."""
    rank = np.minimum(_rank(first[:1]), _rank(second[:1]))[0]
    if np.isnan(rank):
        return np.full(len(cross), np.nan)
    bases = []
    for covariances in (first, second):
        variance, axes = np.linalg.eigh(np.nan_to_num(covariances))
        lengths = np.sqrt(np.abs(variance[:, None, -int(rank) :]))
        bases.append(quotient(axes[:, :, -int(rank) :], lengths))
    overlap = bases[0].transpose(0, 2, 1) @ cross @ bases[1]
    least = np.linalg.svd(np.nan_to_num(overlap), compute_uv=False)[:, -1].astype(float)
    return np.where(np.isfinite(overlap).all(axis=(1, 2)), degrees(least), np.nan)
