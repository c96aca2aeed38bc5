"""How much of the allowed request rate a whole build uses when the model's replies are slow.

python benchmarks/request_rate.py [--rate 240] [--reply-seconds 5] [--pairs 150] [--pixels 1024]
"""

import argparse
import os
import sys
import tempfile
from bisect import bisect_left
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.support.fake_servers.gemini import GOOGLE_VARIABLES, FakeGemini
from tests.support.studies.generated import GeneratedStudy

TARGET = 0.9


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rate", type=int, default=240, help="allowed requests a minute")
    parser.add_argument("--reply-seconds", type=float, default=5)
    parser.add_argument("--pairs", type=int, default=150)
    parser.add_argument("--pixels", type=int, default=1024)
    options = parser.parse_args()

    with FakeGemini(options.pixels).running() as gemini, tempfile.TemporaryDirectory() as folder:
        for name in GOOGLE_VARIABLES:
            os.environ.pop(name, None)
        os.environ.update(gemini.environment)
        gemini.delay = options.reply_seconds
        study = GeneratedStudy(Path(folder), options.pairs, requests_per_minute=options.rate)
        study.generator["budget_usd"] = 10 * options.pairs
        # In a process of its own, so that the fake server's drawing does not hold it up.
        with study.start_build() as build:
            errors = build.communicate()[1]
        if build.returncode:
            sys.exit(errors.decode() or "The build was stopped.")
        times = sorted(request.at for request in gemini.requests)

    reached = 60 * (len(times) - 1) / (times[-1] - times[0])
    busiest = max(bisect_left(times, time + 60) - index for index, time in enumerate(times))
    share = reached / options.rate
    print(f"{len(times)} requests, {options.pixels} px, replies after {options.reply_seconds:g} s")
    print(f"allowed         {options.rate:6.1f} a minute")
    print(f"one at a time   {60 / options.reply_seconds:6.1f} a minute at best")
    print(f"reached         {reached:6.1f} a minute, first request to last")
    print(f"busiest minute  {busiest:6d} requests, as they arrived")
    print(f"share           {share:6.1%} (target: at least {TARGET:.0%})")
    sys.exit(share < TARGET)


if __name__ == "__main__":
    main()
