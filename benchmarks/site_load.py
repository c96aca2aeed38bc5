"""The rating site under 200 simultaneous raters, of whom a third leave before the end.

Usage: python benchmarks/site_load.py [--seconds 2]
`--seconds` is a rater's mean time on an item. It exits 1 if a target is missed.
"""

import argparse
import http.client
import random
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urljoin, urlsplit

import numpy as np
from sized_study import write_study

import venire

RATERS, ITEMS, PER_ITEM, LEASE_SECONDS, TARGET_MS = 200, 600, 10, 15, 200
POOL = f"pools: {{us: {{per_item: {PER_ITEM}, crowd: {{lease_minutes: {LEASE_SECONDS / 60}}}}}}}"


def rate(link, name, seconds, times):
    """One person, with the requests that the page's script makes. Returns how it ended."""
    rng, site = random.Random(name), urlsplit(link)
    stays = rng.randrange(30) if rng.random() < 1 / 3 else 30
    with closing(http.client.HTTPConnection(site.netloc, timeout=60)) as connection:

        def ask(kind, url, body=None):
            start = time.perf_counter()
            connection.request("POST" if body else "GET", url, body, {"X-Scripted": "1"})
            reply = connection.getresponse()
            reply.read()
            times[kind].append(time.perf_counter() - start)
            assert reply.status in (200, 409, 429), reply.status
            return reply.status == 200 and urljoin(url, reply.getheader("X-Next", ""))

        url = f"{site.path}?id={name}"
        if not (ask("arrival", url) and (url := ask("arrival", url, "consent=yes"))):
            return "turned away"
        url = ask("save", ask("page", ask("page", url)), "tries=0")
        while ask("page", url) and not url.endswith("/end"):
            if (stays := stays - 1) < 0:
                return "left"
            ask("image", f"{url}/0")
            time.sleep(seconds * rng.uniform(0.5, 1.5))
            url = ask("save", url, f"q1={rng.randint(1, 5)}")
        return "finished"


def keep_seat_filled(link, seat, seconds, times, last_left):
    """As a panel does: someone new comes for whoever has gone, until no lease can expire."""
    endings = []
    time.sleep(random.Random(seat).uniform(0, 2))
    while True:
        endings.append(rate(link, f"w{seat}-{len(endings)}", seconds, times))
        if endings[-1] != "turned away":
            last_left[0] = time.monotonic()
        elif time.monotonic() > last_left[0] + LEASE_SECONDS + 30 * seconds:
            return endings
        else:
            time.sleep(10)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--seconds", type=float, default=2)
    seconds, times, last_left = parser.parse_args().seconds, defaultdict(list), [time.monotonic()]
    with TemporaryDirectory() as scratch:
        write_study(folder := Path(scratch), ITEMS, 1000, paired=True)
        lines = (folder / "venire.yaml").read_text("utf-8").partition("gates:")[0].splitlines()
        spec = "\n".join(POOL if line.startswith("pools:") else line for line in lines)
        (folder / "venire.yaml").write_text(spec, "utf-8")
        (study := venire.Benchmark(folder)).build()
        command = [sys.executable, "-m", "venire", "annotate", "host", scratch]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as site:
            try:
                link = next(line for line in site.stdout if "/join/" in line).split()[-1]
                with ThreadPoolExecutor(RATERS) as pool:
                    seats = [
                        pool.submit(keep_seat_filled, link, n, seconds, times, last_left)
                        for n in range(RATERS)
                    ]
                    endings = [ending for seat in seats for ending in seat.result()]
            finally:
                site.terminate()
        study.annotate.pull()
        counts = study.table("ratings")["item_id"].value_counts()
    print(f"{endings.count('finished')} raters finished, and {endings.count('left')} left early")
    times["all"] = [one for own in times.values() for one in own]
    for kind, own in times.items():
        median, high, most = 1000 * np.percentile(own, [50, 95, 100])
        figures = f"median {median:.0f}, 95th percentile {high:.0f}, most {most:.0f}"
        print(f"{kind:8} {len(own):6,} requests, in ms: {figures}")
    print(f"{counts.eq(PER_ITEM).sum()} of {ITEMS} items have exactly {PER_ITEM} ratings")
    return int(high >= TARGET_MS or counts.ge(PER_ITEM).sum() < ITEMS)


if __name__ == "__main__":
    sys.exit(main())
