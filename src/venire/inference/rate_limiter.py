"""An adaptive rate limiter, and exponential backoff."""

import random
from collections import deque
from math import ceil, inf

FIRST_BACKOFF_SECONDS = 1.0
MAX_BACKOFF_SECONDS = 60.0

_MINUTE = 60.0
_LATENCY_SECONDS = 0.5  # the service counts calls as they arrive, and latency varies
_CATCH_UP_SECONDS = 2.0
_RECOVERY = 0.02  # share of the limit that each answer wins back


class RateLimiter:
    """Spreads calls evenly, with at most `per_minute` in any minute. A rate-limit reply halves
    the rate, and answers restore it. Times are seconds on any one clock."""

    def __init__(self, per_minute: float | None) -> None:
        self._limit = self._rate = per_minute or inf
        self._recent: deque[float] = deque(maxlen=ceil(per_minute or 0))
        self._next = self._slowed = self._paused_until = -inf

    def ready_at(self) -> float:
        full = self._recent and len(self._recent) == self._recent.maxlen
        room = self._recent[0] + _MINUTE + _LATENCY_SECONDS if full else -inf
        return max(self._next, self._paused_until, room)

    def sent(self, now: float) -> None:
        # A call that went out a little late does not push back the ones after it.
        due = self.ready_at()
        self._next = (due if now - due <= _CATCH_UP_SECONDS else now) + _MINUTE / self._rate
        self._recent.append(now)

    def answered(self) -> None:
        self._rate = min(self._limit, self._rate + _RECOVERY * self._limit)

    def too_fast(self, sent_at: float, now: float, wait: float) -> None:
        self._paused_until = max(self._paused_until, now + wait)
        # Calls that were already under way met the same limit, and count once.
        if sent_at > self._slowed:
            self._slowed = now
            self._rate = max(self._rate / 2, min(self._limit, 1))


def backoff(failures: int) -> float:
    """Seconds to wait after this many failures in a row: exponential, with jitter."""
    seconds = min(FIRST_BACKOFF_SECONDS * 2.0 ** min(failures - 1, 30), MAX_BACKOFF_SECONDS)
    return seconds * random.uniform(0.5, 1)
