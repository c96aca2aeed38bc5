"""How often venire's verdicts, gates, intervals and sentences are wrong, in seeded simulations.

python benchmarks/verdict_rates.py [--runs 500] [--only PART]

Each part is a module of `error_rates/`, whose `run` prints its tables and says whether its
targets held.
"""

import argparse
import sys
from importlib import import_module

PARTS = ("pools", "new_raters", "dishonest", "audit_claims", "power", "triplets")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500, help="studies in a typical row")
    parser.add_argument("--only", choices=PARTS, action="append", help="repeatable")
    options = parser.parse_args()
    missed = [
        part
        for part in options.only or PARTS
        if not import_module(f"error_rates.{part}").run(options.runs)
    ]
    sys.exit(f"Missed a target: {', '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
