"""Whether two images are a matched pair: alike in layout, lighting and size, yet not the same."""

from collections.abc import Mapping
from dataclasses import dataclass

from PIL import Image

from venire._util.display import displayed
from venire._util.images import decode
from venire.validation.images.appearance import distinct_score, lighting_score
from venire.validation.images.layout import layout_score

MIN_CUE = 0.501  # over a half, which is what two images get that the model cannot tell apart


@dataclass(frozen=True)
class Check:
    """A score from 0 to 1, the threshold that it must reach, and whether it does."""

    score: float
    passed: bool
    threshold: float


@dataclass(frozen=True)
class MatchThresholds:
    """The least score that passes each check. Sizes must be equal."""

    layout: float = 0.5
    lighting: float = 0.7
    distinct: float = 0.08


@displayed
@dataclass(frozen=True)
class Match:
    """The four checks of a pair."""

    layout: Check
    lighting: Check
    size: Check
    distinct: Check

    @property
    def passed(self) -> bool:
        return not self.failures

    @property
    def failures(self) -> list[str]:
        """A plain reason for each check that failed."""
        checks = [
            ("layout", self.layout, "the layouts differ"),
            ("lighting", self.lighting, "the exposure or colour cast differs"),
            ("size", self.size, "the pixel dimensions differ"),
            ("distinct", self.distinct, "the two images are practically the same"),
        ]
        return [
            f"{reason} ({name} {check.score:g}, needs {check.threshold:g})"
            for name, check, reason in checks
            if not check.passed
        ]


@displayed
@dataclass(frozen=True)
class CueMatch(Match):
    """Also whether each image shows its own subject."""

    cue: Check

    @property
    def failures(self) -> list[str]:
        return [*super().failures, *cue_failures(self.cue.score)]


def check_cue(score: float) -> Check:
    """`score` is the lowest of a pair's images."""
    return Check(score, score >= MIN_CUE, MIN_CUE)


def cue_failures(score: float) -> list[str]:
    reason = f"an image does not show its own subject (cue {score:g}, needs {MIN_CUE:g})"
    return [] if check_cue(score).passed else [reason]


_CALIBRATED = MatchThresholds()


def match_scores(a: bytes, b: bytes) -> dict[str, float]:
    """Scores from 0 to 1 for layout, lighting, size and distinct, the same in either order."""
    return decoded_match_scores(*map(decode, sorted((a, b))))


def decoded_match_scores(first: Image.Image, second: Image.Image) -> dict[str, float]:
    """As `match_scores`, given the image of the lesser file first."""
    return {
        "layout": round(layout_score(first, second), 3),
        "lighting": round(lighting_score(first, second), 3),
        "size": _size_score(first, second),
        "distinct": round(distinct_score(first, second), 3),
    }


def check_match(scores: Mapping[str, float], thresholds: MatchThresholds = _CALIBRATED) -> Match:
    """Compare the scores of `match_scores` with the thresholds."""

    def check(name: str, threshold: float) -> Check:
        score = float(scores[name])
        return Check(score, score >= threshold, threshold)

    return Match(
        layout=check("layout", thresholds.layout),
        lighting=check("lighting", thresholds.lighting),
        size=check("size", 1.0),
        distinct=check("distinct", thresholds.distinct),
    )


def _size_score(a: Image.Image, b: Image.Image) -> float:
    """The worse ratio of the widths and of the heights. Only equal sizes reach 1."""
    ratio = min(min(sides) / max(sides) for sides in zip(a.size, b.size, strict=True))
    return 1.0 if a.size == b.size else min(round(ratio, 3), 0.999)
