"""Alpha with its interval against Evalica's, and time and memory on large inputs.

The two do different work: venire follows a resample of the items to first order, and Evalica runs
its own bootstrap in full. So our interval is also checked against an exact bootstrap of the items.

python benchmarks/alpha_speed.py [--evalica-resamples 1000]
"""

import argparse
import sys
import time
import tracemalloc
from functools import partial
from itertools import product

import evalica
import numpy as np
import pandas as pd

from venire.validation.agreement.breakdown import rater_effects
from venire.validation.agreement.pools import QuestionData, agreement
from venire.validation.stats.alpha import alpha
from venire.validation.stats.bootstrap import RESAMPLES, Resampler
from venire.validation.stats.pool_data import Ratings
from venire.validation.stats.simulate import simulate_ratings

RATERS = 5
LEAST_SPEEDUP = 100
MOST_OFF = 0.15  # of the exact interval's width, at either end


def five_point(items, rng):
    return simulate_ratings(rng.normal(3, 1, items), RATERS, scale=(1, 5), noise=0.7, rng=rng)


def timed(work):
    start = time.process_time()
    return work(), time.process_time() - start


def long_table(pools, rng, crowd=RATERS):
    """Shuffled rows, in which each item goes to a few raters of the crowd."""
    tables = []
    for name, answers in pools.items():
        rater, item = np.indices(answers.shape)
        rater = (rater + rng.integers(crowd, size=answers.shape[1])) % crowd
        columns = {"item_id": item.ravel(), "rater": rater.ravel(), "value": answers.ravel()}
        tables.append(pd.DataFrame({"pool": name, **columns}))
    table = pd.concat(tables).sample(frac=1, random_state=0)
    ids = ["item_id", "rater", "pool"]
    return table.astype(dict.fromkeys(ids, str)).astype(dict.fromkeys(ids, "category"))


def against_evalica(resamples, rng):
    answers = five_point(200_000, rng)
    table = pd.DataFrame(answers.astype(float))

    def our_alpha(seed):
        ratings = Ratings.from_matrix(table.to_numpy())
        return alpha(ratings, "ordinal", Resampler.over(ratings.items, seed))

    def their_alpha(count):
        return evalica.alpha_bootstrap(table, "ordinal", n_resamples=count, random_state=0)

    # One short run is at the mercy of the machine. A new seed each time leaves nothing cached.
    runs = [timed(partial(our_alpha, seed)) for seed in range(5)]
    ours, our_time = sorted(runs, key=lambda run: run[1])[2]
    theirs, their_time = timed(lambda: their_alpha(resamples))
    print(f"Ordinal alpha of {answers.size:,} ratings with {RESAMPLES:,} resamples, CPU time")
    if resamples != RESAMPLES:
        _, once = timed(lambda: their_alpha(1))
        their_time = once + (their_time - once) * (RESAMPLES - 1) / (resamples - 1)
        print(f"  Evalica's time is extrapolated from runs with 1 and {resamples} resamples.")
    print(f"  venire   {our_time:7.2f} s  alpha {ours.value:.6f}  (median of 5 runs)")
    print(f"  Evalica  {their_time:7.2f} s  alpha {theirs.alpha:.6f}")
    print(f"  {their_time / our_time:.1f} times faster (target: {LEAST_SPEEDUP})")
    print("  venire's bootstrap of items is approximate. Evalica runs Krippendorff's in full.")
    return their_time / our_time


def against_exact_bootstrap(rng):
    """How far an end of our interval lies from the exact one's at most, over the latter's width."""
    print("Our 95% interval, and that of Evalica's alpha on each of 1,000 resamples of the items")
    worst = 0
    for level, items in product(("nominal", "ordinal", "interval"), (60, 600, 3000)):
        answers = five_point(items, rng).astype(float)
        answers[2:][rng.random(answers[2:].shape) < 0.2] = np.nan
        ratings = Ratings.from_matrix(answers)
        ours = alpha(ratings, level, Resampler.over(ratings.items, 0))
        resamples = (answers[:, rng.integers(items, size=items)] for _ in range(RESAMPLES))
        draws = [evalica.alpha(pd.DataFrame(one), level).alpha for one in resamples]
        low, high = np.quantile(draws, [0.025, 0.975])
        off = max(abs(ours.low - low), abs(ours.high - high)) / (high - low)
        print(
            f"  {level:8} {items:5,} items  [{ours.low:.3f}, {ours.high:.3f}]  "
            f"[{low:.3f}, {high:.3f}]  off by {off:.0%} of the width"
        )
        worst = max(worst, off)
    return worst


def large_inputs(rng):
    scores = rng.normal(size=20_000)
    continuous = long_table({"a": np.exp(scores + rng.normal(size=(RATERS, len(scores))))}, rng)
    million = {name: five_point(100_000, rng) for name in "ab"}
    crowd = QuestionData(long_table(million, rng, crowd=5000), "ordinal")
    cases = {
        "1,000,000 ratings, 5 + 5 raters": (
            agreement,
            QuestionData(long_table(million, rng), "ordinal"),
        ),
        "1,000,000 ratings, 5,000 + 5,000 raters": (agreement, crowd),
        "the effects of those 10,000 raters": (rater_effects, crowd),
    }
    for level in ("ordinal", "interval", "ratio"):
        cases[f"100,000 continuous ratings, {level}"] = (agreement, QuestionData(continuous, level))
    print("Every statistic: CPU time, and the most memory allocated")
    for name, (work, answers) in cases.items():
        _, seconds = timed(partial(work, answers))
        tracemalloc.start()
        work(answers)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"  {name:42} {seconds:5.2f} s {peak / 1e6:5.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--evalica-resamples", type=int, default=RESAMPLES)
    rng = np.random.default_rng(0)
    speedup = against_evalica(parser.parse_args().evalica_resamples, rng)
    off = against_exact_bootstrap(rng)
    large_inputs(rng)
    sys.exit("Missed a target." if speedup < LEAST_SPEEDUP or off > MOST_OFF else 0)


if __name__ == "__main__":
    main()
