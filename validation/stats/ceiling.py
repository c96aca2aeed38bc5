"""Whether a pool crowded at one end of the scale only seems to order the items differently."""

import numpy as np

from venire.validation.stats.data import Floats, Ratings


def on_one_scale(first: Ratings, second: Ratings) -> tuple[Ratings, Ratings]:
    """Give the pool with the wider spread the other's way of using the scale."""
    if first.value.var() > second.value.var():
        return _recoded(first, like=second), second
    return first, _recoded(second, like=first)


def highest_r(first: Floats, second: Floats) -> float:
    """The r that these two sets of item means would have if they were in the very same order."""
    return float(np.corrcoef(np.sort(first), np.sort(second))[0, 1])


def _recoded(pool: Ratings, like: Ratings) -> Ratings:
    """Each answer becomes the other pool's mean answer over the same range of quantiles."""
    edges, (answers, _) = _quantile_edges(pool), like.coded
    their_edges = _quantile_edges(like)
    area = np.concatenate([[0], np.cumsum((answers - answers[0]) * np.diff(their_edges))])
    recoded = answers[0] + np.diff(np.interp(edges, their_edges, area)) / np.diff(edges)
    return Ratings(pool.item, recoded[pool.coded[1]], pool.rater)


def _quantile_edges(pool: Ratings) -> Floats:
    return np.append(0, np.cumsum(np.bincount(pool.coded[1])) / len(pool.value))
