"""How many rows of a chart dataset give a probe, and the CPU time beside that of OCR alone.

Usage: python benchmarks/chart_probes.py DATA
DATA holds charts/questions.jsonl. It exits 1 if a target is missed.
"""

import json
import sys
import time
from collections import Counter
from pathlib import Path

from PIL import Image

from venire.builders.probes.charts.probe import ChartTask, chart_probe
from venire.builders.probes.charts.swaps import UncertainError
from venire.providers.ocr import find_lines, read_line

OWN_SHARE, ANY_SHARE, SECONDS = 0.25, 0.5, 3


def main() -> int:
    table = Path(sys.argv[1], "charts", "questions.jsonl")
    rows = [json.loads(line) for line in table.read_text("utf-8").splitlines()]
    outcomes, seconds = {4: Counter(), 2: Counter()}, Counter()
    for seed, row in enumerate(rows):
        image, start = Image.open(table.parent / row["image"]).convert("RGB"), time.process_time()
        lines = find_lines(image)
        seconds["OCR"] += time.process_time() - start
        for least, counts in outcomes.items():
            task, start = (
                ChartTask(row["question"], row["answer"], True, least, seed),
                time.process_time(),
            )
            try:
                counts[
                    "written" if chart_probe(image, lines, task, read_line).written else "own"
                ] += 1
            except UncertainError as error:
                counts[error.reason] += 1
            seconds[least] += time.process_time() - start
    for least, counts in outcomes.items():
        print(f"min_values {least}, of {len(rows)} rows: {dict(counts.most_common())}")
    own, written, beyond = (
        n / len(rows) for n in (outcomes[4]["own"], outcomes[4]["written"], seconds[4])
    )
    print(f"Own question: {own:.0%} (target {OWN_SHARE:.0%})")
    print(f"With written ones: {own + written:.0%} (target {ANY_SHARE:.0%})")
    print(f"CPU seconds a chart: OCR {seconds['OCR'] / len(rows):.2f}, the rest {beyond:.2f}")
    return int(own < OWN_SHARE or own + written < ANY_SHARE or beyond > SECONDS)


if __name__ == "__main__":
    sys.exit(main())
