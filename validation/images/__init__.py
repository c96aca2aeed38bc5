"""Measures of one image, of a pair, and of a whole set. See docs/image-measures.md."""

from venire.validation.images.duplicates import near_duplicates
from venire.validation.images.match import Match, MatchThresholds, judge_match, match_scores

# Part of the cache key: raise it whenever any measure or score would come out differently.
MEASURES_VERSION: int = 1

__all__ = [
    "MEASURES_VERSION",
    "Match",
    "MatchThresholds",
    "judge_match",
    "match_scores",
    "near_duplicates",
]
