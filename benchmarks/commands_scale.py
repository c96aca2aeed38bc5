"""Whether each command's time and memory grow no faster than the study.

python benchmarks/commands_scale.py [--items 626 6260] [--only NAME ...] [--label-studio]

The items are matched pairs, which two pools of five rate. Each command is a process of its own.
Start-up hides growth, so a tiny study's cost is also taken off: "net" is what a further item costs
in the large study over what it costs in the small one, and 1 is linear. It is left out where
the small study adds no more than noise. That figure magnifies the noise of the small studies, so
a command that misses is measured again at every size, and its least cost at each size counts.
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from sized_commands import COMMANDS, ON_LABEL_STUDIO, SizedSetup

TINY = 40  # items
MOST_ROUNDS = 3
MOST_NET = 1.25
# Two runs of one command differ by about this much, which is allowed for in the net growth.
NOISE = {"seconds": 0.2, "cpu_seconds": 0.2, "megabytes": 5}


def with_needs(names):
    chosen = set(names)
    for command in reversed(COMMANDS + ON_LABEL_STUDIO):
        if command.name in chosen:
            chosen.update(command.needs)
    return [command for command in COMMANDS + ON_LABEL_STUDIO if command.name in chosen]


def growth(runs, sizes, measure):
    """The figures as text, and whether they hold."""
    tiny, small, large = (min(getattr(run, measure) for run in runs[items]) for items in sizes)
    ratio, rise, noise = large / small, small - tiny, NOISE[measure]
    # What the small study would add to the tiny one, if its items cost what the large one's do.
    scaled = (large - tiny) * (sizes[1] - TINY) / (sizes[2] - TINY)
    net = f"{scaled / rise:.2f}" if rise > noise else "-"
    holds = ratio <= sizes[2] / sizes[1] and scaled <= MOST_NET * max(rise, 0) + noise
    return f"{small:6.1f} {large:6.1f} {ratio:5.1f} {net:>5}", holds


def holds(runs, sizes):
    return all(growth(runs, sizes, measure)[1] for measure in NOISE)


def run_all(commands, sizes, root):
    for items in sizes:
        folder = root / str(items)
        folder.mkdir(parents=True)
        with SizedSetup(folder, items) as setup:
            for command in commands:
                run = command.run(setup)
                print(f"{items:6,} {command.name:16} {run}", file=sys.stderr)
                yield command.name, items, run


def main():
    names = [command.name for command in COMMANDS + ON_LABEL_STUDIO]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, nargs=2, default=[626, 6260], metavar="N")
    parser.add_argument("--only", nargs="+", choices=names, help="with the commands they need")
    parser.add_argument("--label-studio", action="store_true", help="only the commands on a server")
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="leave the studies in a new folder"
    )
    options = parser.parse_args()
    usual = ON_LABEL_STUDIO if options.label_studio else COMMANDS
    commands = with_needs(options.only) if options.only else usual
    sizes = [TINY, *options.items]
    if not TINY < sizes[1] < sizes[2]:
        parser.error(f"--items takes two rising numbers over {TINY}")

    runs = {command.name: {items: [] for items in sizes} for command in commands}
    with TemporaryDirectory() as scratch:
        root = (options.keep or Path(scratch)).absolute()
        for number in range(1, MOST_ROUNDS + 1):
            for name, items, run in run_all(commands, sizes, root / f"round-{number}"):
                runs[name][items].append(run)
            failed = [name for name, own in runs.items() if not holds(own, sizes)]
            if not failed:
                break
            commands = with_needs(failed)

    print(f"{'':16}" + "".join(f" | {unit:25}" for unit in ("seconds", "CPU seconds", "MB")))
    print(f"{'':16}" + f" | {sizes[1]:6,} {sizes[2]:6,} ratio   net" * 3 + " | rounds holds")
    for name, own in runs.items():
        texts = " | ".join(growth(own, sizes, measure)[0] for measure in NOISE)
        print(f"{name:16} | {texts} | {len(own[TINY]):6} {'NO' if name in failed else 'yes'}")
    print(
        f"Target: ratio at most {sizes[2] / sizes[1]:g}, and net at most {MOST_NET} but for noise."
    )
    sys.exit(f"Grows faster than the data: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
