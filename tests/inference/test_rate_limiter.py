from venire.inference.rate_limiter import RateLimiter


def send_times(limiter, count, start=0.0, late=lambda n: 0):
    now, times = start, []
    for n in range(count):
        now = max(now, limiter.ready_at()) + late(n)
        limiter.sent(now)
        times.append(now)
    return times


def test_the_limiter_makes_up_for_delays_but_no_minute_exceeds_the_limit():
    times = send_times(RateLimiter(120), 1200, late=lambda n: 1.5 * (n % 50 == 7))
    assert times[-1] < 600 * 1.03
    assert min(later - first for first, later in zip(times, times[120:], strict=False)) >= 60


def test_rate_limit_replies_halve_the_rate_once_and_answers_restore_it():
    limiter = RateLimiter(60)
    for _ in range(5):
        limiter.too_fast(sent_at=0, now=1, wait=9)
    assert send_times(limiter, 3) == [10, 12, 14]
    for _ in range(100):
        limiter.answered()
    assert send_times(limiter, 3, start=100) == [100, 101, 102]


def test_no_limit_means_no_wait():
    limiter = RateLimiter(None)
    limiter.too_fast(sent_at=0, now=0, wait=1)
    limiter.answered()
    assert send_times(limiter, 3) == [1, 1, 1]
