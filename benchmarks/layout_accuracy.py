"""How well the match measures separate real edits, and pairs made from real images.

Usage: python benchmarks/layout_accuracy.py DATA [--seed N]
DATA holds gemini-edits/ and photos/. Another seed draws other made pairs.
"""

import argparse
import csv
import subprocess
import sys
import time
from collections import defaultdict
from dataclasses import dataclass
from io import BytesIO
from itertools import chain, combinations
from pathlib import Path
from types import ModuleType

import numpy as np
from measuring import FIRST_RELEASE
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageOps
from scipy import ndimage, stats

from venire._util.images import decode
from venire.validation.images.appearance import distinct_score, lighting_score
from venire.validation.images.layout import layout_score
from venire.validation.images.match import MatchThresholds


@dataclass
class Editor:
    """Seeded edits, which take their replacement subjects from `donors`."""

    rng: np.random.Generator
    donors: list[Image.Image]

    def sign(self):
        return self.rng.choice([-1, 1])

    def donor(self):
        return self.donors[self.rng.integers(len(self.donors))]

    def replace(self, image, side=0.55, shape="ellipse"):
        centre = 0.5 + self.rng.uniform(-0.05, 0.05, 2)
        box = np.r_[centre - side / 2, centre + side / 2] * (image.size * 2)
        mask = Image.new("L", image.size)
        getattr(ImageDraw.Draw(mask), shape)(box.tolist(), fill=255)
        donor = self.donor().resize(image.size)
        return Image.composite(donor, image, mask.filter(ImageFilter.GaussianBlur(2)))

    def collage(self, image):
        sheet = image.copy()
        tile = (image.width // 2, image.height // 2)
        parts = [image, self.donor(), self.donor(), self.donor()]
        for place, part in zip(self.rng.permutation(4), parts, strict=True):
            sheet.paste(part.resize(tile), (place % 2 * tile[0], place // 2 * tile[1]))
        return sheet

    def recolour(self, image):
        return Image.merge("RGB", image.split()[::-1]).point(lambda level: 255 - level)

    def expose(self, image, stops=1.0):
        return ImageEnhance.Brightness(image).enhance(2 ** (stops / 2.2))

    def tint(self, image, amount=0.15):
        gains = (1 + amount, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1 - amount, 0)
        return image.convert("RGB", gains)

    def relight(self, image):
        ramp = np.linspace(0.3, 1.5, image.width)[:: self.sign(), None]
        return Image.fromarray((np.asarray(image) * ramp).clip(0, 255).astype(np.uint8))

    def sketch(self, image):
        edges = ndimage.gaussian_gradient_magnitude(np.asarray(image.convert("L"), float), 1.5)
        return Image.fromarray(edges <= np.quantile(edges, 0.85)).convert("RGB")

    def paint(self, image):
        return image.filter(ImageFilter.GaussianBlur(3)).quantize(6).convert("RGB")

    def redraw(self, image, drift=0.01):
        """Let each part wander by about `drift` of the frame, as when a model draws it anew."""
        grid = np.indices((image.height, image.width), dtype=float)
        for axis, length in zip(grid, grid.shape[1:], strict=True):
            knots = self.rng.normal(0, drift * length, (5, 5)).astype(np.float32)
            axis += np.asarray(Image.fromarray(knots).resize(image.size))
        rows = grid[0].round().clip(0, image.height - 1).astype(int)
        columns = grid[1].round().clip(0, image.width - 1).astype(int)
        return Image.fromarray(np.asarray(image)[rows, columns])

    def crop(self, image, width, height, left=0.5, top=0.5):
        corner = np.array([(1 - width) * left, (1 - height) * top])
        return image.crop(
            (np.r_[corner, corner + np.array([width, height])] * (image.size * 2)).tolist()
        )

    def zoom(self, image, kept, left=0.5, top=0.5):
        return self.crop(image, kept, kept, left, top).resize(image.size)

    def shift(self, image, share):
        step = np.zeros(2)
        axis = self.rng.integers(2)
        step[axis] = self.sign() * share * image.size[::-1][axis]
        pixels = ndimage.shift(np.asarray(image), (*step.round(), 0), order=0, mode="reflect")
        return Image.fromarray(pixels)


def layout_edits(e):
    """Each kind of made pair: whether its layout is kept, and how it is made."""
    uniform = e.rng.uniform
    return {
        "subject replaced": (True, e.replace),
        "half the frame replaced": (True, lambda p: e.replace(p, 0.71, "rectangle")),
        "recoloured": (True, e.recolour),
        "relit": (True, e.relight),
        "sketched": (True, e.sketch),
        "painted": (True, e.paint),
        "trimmed 4%, replaced": (True, lambda p: e.replace(e.crop(p, 0.96, 1, uniform()))),
        "redrawn, replaced": (True, lambda p: e.replace(e.redraw(p))),
        "redrawn, sketched": (True, lambda p: e.sketch(e.redraw(p))),
        "redrawn, painted": (True, lambda p: e.paint(e.redraw(p))),
        "loosely redrawn, replaced": (True, lambda p: e.replace(e.redraw(p, 0.02))),
        "zoomed to 80%": (False, lambda p: e.zoom(p, 0.8)),
        "zoomed to 50-75%": (False, lambda p: e.zoom(p, uniform(0.5, 0.75))),
        "cropped off centre": (False, lambda p: e.zoom(p, uniform(0.5, 0.8), uniform(), uniform())),
        "cropped on one side": (False, lambda p: e.crop(p, uniform(0.5, 0.7), 1, 0)),
        "shifted 15-30%": (False, lambda p: e.shift(p, uniform(0.15, 0.3))),
        "mirrored": (False, ImageOps.mirror),
        "upside down": (False, ImageOps.flip),
        "rotated 15-30 degrees": (False, lambda p: p.rotate(e.sign() * uniform(15, 30))),
        "one tile of a collage": (False, e.collage),
        "mirrored, replaced": (False, lambda p: e.replace(ImageOps.mirror(p))),
        "zoomed, replaced": (False, lambda p: e.replace(e.zoom(p, uniform(0.6, 0.75)))),
    }


def lighting_edits(e):
    return {
        "subject replaced": (True, e.replace),
        "half the frame replaced": (True, lambda p: e.replace(p, 0.71, "rectangle")),
        "redrawn, replaced": (True, lambda p: e.replace(e.redraw(p))),
        "a tenth of a stop": (True, lambda p: e.expose(p, 0.1 * e.sign())),
        "a stop darker": (False, lambda p: e.expose(p, -1)),
        "a stop brighter": (False, e.expose),
        "warmer or cooler": (False, lambda p: e.tint(p, 0.15 * e.sign())),
        "a stop darker, replaced": (False, lambda p: e.replace(e.expose(p, -1))),
    }


def distinct_edits(e):
    def jpeg(image, quality):
        image.save(buffer := BytesIO(), "JPEG", quality=quality)
        return decode(buffer.getvalue())

    def scale(image, factor, method=Image.Resampling.BILINEAR):
        return image.resize([round(side * factor) for side in image.size], method)

    return {
        "a twentieth of the width replaced": (True, lambda p: e.replace(p, 0.05, "rectangle")),
        "JPEG quality 75": (False, lambda p: jpeg(p, 75)),
        "JPEG quality 40": (False, lambda p: jpeg(p, 40)),
        "enlarged": (False, lambda p: scale(p, 1.7)),
        "shrunk, nearest pixel": (False, lambda p: scale(p, 0.7, Image.Resampling.NEAREST)),
        "shrunk, JPEG": (False, lambda p: jpeg(scale(p, e.rng.uniform(0.3, 0.9)), 75)),
        "halved and enlarged": (False, lambda p: scale(p, 0.5).resize(p.size)),
    }


def load(data):
    """The real edits as (case, kept, input, output), and every image as (scene, image)."""
    folder = data / "gemini-edits"
    with (folder / "labels.csv").open(encoding="utf-8") as file:
        edits = [
            (
                row["case"],
                row["layout"] == "kept",
                decode((folder / f"{row['case']}-input.jpg").read_bytes()),
                decode((folder / f"{row['case']}-output.jpg").read_bytes()),
            )
            for row in csv.DictReader(file)
        ]
    photos = [(p.stem, decode(p.read_bytes())) for p in sorted((data / "photos").glob("*.png"))]
    return edits, photos + [(case, image) for case, _, *pair in edits for image in pair]


def made_pairs(images, edits_of, seed):
    rng = np.random.default_rng(seed)
    for scene, image in images:
        editor = Editor(rng, [donor for other, donor in images if other != scene])
        for kind, (same, edit) in edits_of(editor).items():
            yield kind, same, image, edit(image)


def other_scenes(images):
    for (scene, a), (other, b) in combinations(images, 2):
        if scene != other:
            yield "another scene", False, a, b


def report(title, pairs, measure, threshold):
    scores = defaultdict(list)
    for kind, same, a, b in pairs:
        scores[kind, same].append(measure(a, b))
    print(f"\n{title}, threshold {threshold}")
    right = total = 0
    for (kind, same), values in scores.items():
        hits = sum((value >= threshold) == same for value in values)
        right, total = right + hits, total + len(values)
        low, middle, high = np.quantile(values, [0, 0.5, 1])
        print(
            f"  {kind:34} should {'pass' if same else 'fail'}  {hits:3}/{len(values):<3} right"
            f"  min {low:.3f}  median {middle:.3f}  max {high:.3f}"
        )
    passing, failing = (
        [value for (_, same), values in scores.items() if same == wanted for value in values]
        for wanted in (True, False)
    )
    auc = stats.mannwhitneyu(passing, failing).statistic / (len(passing) * len(failing))
    print(f"  {right}/{total} right ({right / total:.1%}), AUC {auc:.4f}")


def compare_with_first_release(pairs):
    """Stored scores stay valid only while the layout score gives what it gave then."""
    git = ["git", "-C", Path(__file__).parents[1], "show"]
    for name in ("edges", "layout"):  # the second imports the first, which no longer exists
        then = ModuleType(f"venire.validation.images.{name}")
        source = subprocess.check_output([*git, f"{FIRST_RELEASE}:validation/images/{name}.py"])
        sys.modules.setdefault(then.__name__, then)
        exec(source, vars(then))
    scores, seconds = [], np.zeros(2)
    for *_, a, b in pairs:
        for version, measure in enumerate((then.layout_score, layout_score)):
            start = time.process_time()
            scores.append(measure(a, b))
            seconds[version] += time.process_time() - start
    gap = np.abs(np.diff(np.reshape(scores, (-1, 2)))).max()
    print(f"\nBeside the first release, on {len(scores) // 2:,} pairs")
    print(f"  the layout scores differ by at most {gap:.1g}")
    print(f"  and are found {seconds[0] / seconds[1]:.1f} times as fast, in CPU time")
    if gap > 0.0005:  # scores are stored to three decimals
        sys.exit("The layout score has changed: raise MEASURES_VERSION.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    edits, images = load(options.data)
    limits = MatchThresholds()
    report("Layout of real edits", edits, layout_score, limits.layout)
    pairs = chain(made_pairs(images, layout_edits, options.seed), other_scenes(images))
    report("Layout of made pairs", pairs, layout_score, limits.layout)
    pairs = made_pairs(images, lighting_edits, options.seed)
    report("Lighting of made pairs", pairs, lighting_score, limits.lighting)
    pairs = made_pairs(images, distinct_edits, options.seed)
    report("Distinctness of made pairs", pairs, distinct_score, limits.distinct)
    compare_with_first_release(chain(edits, made_pairs(images, layout_edits, options.seed)))


if __name__ == "__main__":
    main()
