"""How often the cue check is right on photographs, with the real SigLIP.

Usage: python benchmarks/cue_accuracy.py DATA
DATA holds photos/. The subjects are model-written. It exits 1 if under 90% are right.
"""

import sys
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

from venire.builders.pairs.cue import DEFAULT_MODEL, cue_scores
from venire.inference.chat_client import ChatClient
from venire.inference.workflow import Workflow, run_workflows
from venire.specs.pairs import CueChecker
from venire.validation.images.match import check_cue
from venire.workspace.store import open_workspace

# By file: what it shows, and what an edit might have asked for in its place.
SUBJECTS = {
    "bulb": ("a light bulb", "a candle"),
    "city": ("a city at night", "a village by day"),
    "dog": ("a dog", "a cat"),
    "flowers": ("flowers", "a cactus"),
    "guitar": ("a guitar", "a violin"),
    "house": ("a house in a video game", "a castle in a video game"),
    "mies": ("a poster", "a map"),
    "night": ("a street at night", "a forest at night"),
    "path": ("a path through reeds", "a road through a desert"),
    "sumac": ("sumac leaves", "pine needles"),
    "sunset": ("a sunset", "a thunderstorm"),
    "waves": ("waves", "sand dunes"),
}


def main() -> int:
    pairs, shares = list(combinations(SUBJECTS, 2)), []
    cases = {
        "right subjects": [((a, b), (SUBJECTS[a][0], SUBJECTS[b][0])) for a, b in pairs],
        "swapped subjects": [((a, b), (SUBJECTS[b][0], SUBJECTS[a][0])) for a, b in pairs],
        "unmade edits": [((name, name), both) for name, both in SUBJECTS.items()],
    }
    with (
        TemporaryDirectory() as folder,
        open_workspace(Path(folder)) as workspace,
        ChatClient(CueChecker(model=DEFAULT_MODEL), workspace) as checker,
    ):
        files = {name: Path(sys.argv[1], "photos", f"{name}.png") for name in SUBJECTS}
        stored = {name: workspace.put(path.read_bytes()) for name, path in files.items()}
        for kind, own in cases.items():
            workflows = [
                Workflow.start(
                    cue_scores(checker, {"a": stored[a], "b": stored[b]}, {"a": x, "b": y}, kind)
                )
                for (a, b), (x, y) in own
            ]
            run_workflows(workflows, [checker], kind)
            passed = sum(check_cue(min(one.result.values())).passed for one in workflows)
            print(f"{kind}: {passed} of {len(own)} pass")
            shares.append(passed / len(own) if kind == "right subjects" else 1 - passed / len(own))
    return int(min(shares) < 0.9)


if __name__ == "__main__":
    sys.exit(main())
