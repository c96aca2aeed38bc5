"""Whether a study of text comparisons takes time and memory that grow no faster than its items.

python benchmarks/text_items_scale.py [--items 10000 100000]

Each size goes from a table of battles and three votes on each to a verified release.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from measuring import venire

MOST_RATIO = 1.25  # of the cost of one item, in the largest study over the smallest
MODELS, RATERS, VOTES, WORDS = 20, 200, 3, 80


def write_study(folder, size):
    rng, ids = np.random.default_rng(0), np.array([f"item{n}" for n in range(size)])
    words = np.array([f"w{n:x}" for n in range(5000)], object)
    a = rng.integers(0, MODELS, size)
    b = (a + rng.integers(1, MODELS, size)) % MODELS
    rows = pd.DataFrame({"id": ids, "prompt": [f"Question {n // 4}?" for n in range(size)]})
    for side, models in (("a", a), ("b", b)):
        rows[f"response_{side}"] = [" ".join(row) for row in rng.choice(words, (size, WORDS))]
        rows[f"model_{side}"] = [f"model{n}" for n in models]
    rows.to_json(folder / "rows.jsonl", orient="records", lines=True)
    lead = np.repeat((a - b) / MODELS, VOTES) + rng.normal(0, 0.4, size * VOTES)
    votes = {
        "item": np.repeat(ids, VOTES),
        "rater": [f"r{n % RATERS}" for n in range(size * VOTES)],
        "order": rng.choice(["a,b", "b,a"], size * VOTES),
        "value": np.where(lead > 0, "a", "b"),
    }
    pd.DataFrame(votes).to_csv(folder / "votes.csv", index=False)
    spec = {"name": "scale", "version": "1.0.0", "items": {"file": "rows.jsonl"}}
    spec |= {"pools": {"crowd": {}}, "questions": {"better": {"compare": ["a", "b"], "text": "?"}}}
    (folder / "venire.yaml").write_text(yaml.safe_dump(spec))


def measure(size):
    with tempfile.TemporaryDirectory() as name:
        write_study(folder := Path(name), size)
        return {
            "build": venire("build", folder),
            "import": venire("annotate", "import", folder, folder / "votes.csv"),
            "release": venire("release", folder),
            "verify": venire("verify", *(folder / "releases").iterdir()),
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, nargs=2, default=[10_000, 100_000])
    few, many = sorted(parser.parse_args().items)
    small, large, worst = measure(few), measure(many), 0.0
    for command, one in small.items():
        other = large[command]
        time, memory = other.seconds / one.seconds, other.megabytes / one.megabytes
        worst = max(worst, time, memory)
        print(
            f"{command:8} {one.seconds:5.1f}, then {other.seconds:5.1f} s ({time:.1f} times)   "
            f"{one.megabytes:5.0f}, then {other.megabytes:5.0f} MB ({memory:.1f} times)"
        )
    print(f"{many / few:g} times the items; target: at most {MOST_RATIO * many / few:g} times")
    sys.exit(worst > MOST_RATIO * many / few)


if __name__ == "__main__":
    main()
