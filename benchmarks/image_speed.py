"""The image measures and the near-duplicate search, each beside its baseline.

Only the search has a speed target.

Usage: python benchmarks/image_speed.py DATA
DATA holds photos/ and bass/. Run it on a quiet machine: the measures use every core.
"""

import argparse
import os
import time
import tracemalloc
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import imagehash
import numpy as np
from PIL import Image

from venire._util.images import decode
from venire._util.parallel import parallel_map
from venire.validation.images.duplicates import near_duplicates
from venire.validation.images.match import match_scores
from venire.validation.images.measures import measure_image

HASHES, DISTANCE, BLOCK = 100_000, 4, 16
SEARCH_TARGET = 5


def timed(work, *arguments, repeats=3):
    """The best time of a few runs, its processor time over all threads, and the result."""
    times = []
    for _ in range(repeats):
        start, cpu_start = time.perf_counter(), time.process_time()
        result = work(*arguments)
        times.append((time.perf_counter() - start, time.process_time() - cpu_start))
    return *min(times), result


def in_turns(works, files, rounds=7):
    """Each one's best time and result. In turns, they meet a machine's slow spells alike."""
    runs = [[timed(work, files, repeats=1) for work in works] for _ in range(rounds)]
    return [min(own) for own in zip(*runs, strict=True)]


def megapixel_files(data, kind):
    files = []
    for path in sorted((data / "photos").glob("*.png")):
        Image.open(path).resize((1024, 1024)).save(buffer := BytesIO(), kind, quality=90)
        files.append(buffer.getvalue())
    return files


def plain_phashes(files):
    return [str(imagehash.phash(Image.open(BytesIO(file)))) for file in files]


def measured_phashes(files):
    return list(parallel_map(lambda data: measure_image(decode(data)).phash, files, "Measuring"))


def all_pairs(hashes, distance):
    values = np.array([int(text, 16) for text in hashes], np.uint64)
    found = []
    for start in range(0, len(values), BLOCK):
        bits = np.bitwise_count(values[start : start + BLOCK, None] ^ values[start:])
        for hit in np.flatnonzero(bits <= distance).tolist():
            i, j = divmod(hit, bits.shape[1])
            if i < j:
                found.append((start + i, start + j, int(bits[i, j])))
    return found


def likely_hashes(count):
    """Like pHashes, the top bit and half of all bits are set. One in a hundred is a near copy."""
    rng = np.random.default_rng(0)
    bits = np.ones((count, 64), bool)
    bits[:, 1:] = rng.permuted(np.tile(np.arange(63) < 31, (count, 1)), axis=1)
    bits[1::100] = bits[::100] ^ (rng.random(bits[::100].shape) < 0.05)
    return [row.tobytes().hex() for row in np.packbits(bits, axis=1)]


def compare(label, ours, baseline):
    """Print and return how many times as fast as the baseline ours is."""
    if ours[2] != baseline[2]:
        raise SystemExit(f"{label}: the results differ from the baseline's")
    ratio = baseline[0] / ours[0]
    print(f"{label}: {ours[0]:.3f} s, baseline {baseline[0]:.3f} s, {ratio:.2f}x as fast")
    print(f"  in processor time: {baseline[1] / ours[1]:.2f}x as fast")
    return ratio


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    with ZipFile(data / "bass" / "BASS_images.zip") as archive:
        bass = [archive.read(name) for name in archive.namelist() if name.endswith(".png")]
    large = {kind: megapixel_files(data, kind) for kind in ("PNG", "JPEG")}

    print(f"{os.cpu_count()} cores")
    sets = {"BASS": bass} | {f"1 MP {kind}": files * 5 for kind, files in large.items()}
    for name, files in sets.items():
        label = f"All measures, {len(files)} {name} files"
        compare(label, *in_turns((measured_phashes, plain_phashes), files))

    hashes = likely_hashes(HASHES)
    search_ratio = compare(
        f"Near-duplicates, {HASHES:,} hashes, distance {DISTANCE}",
        timed(near_duplicates, hashes, DISTANCE),
        timed(all_pairs, hashes, DISTANCE, repeats=1),
    )
    for count in (HASHES // 10, HASHES):
        tracemalloc.start()
        near_duplicates(hashes[:count], DISTANCE)
        print(f"  peak memory at {count:,}: {tracemalloc.get_traced_memory()[1] / 1e6:.1f} MB")
        tracemalloc.stop()

    for kind, files in large.items():
        print(f"One 1 MP {kind} pair: {timed(match_scores, *files[:2])[0] * 1000:.0f} ms")
    if search_ratio < SEARCH_TARGET:
        raise SystemExit(f"The search must be {SEARCH_TARGET} times as fast as its baseline.")


if __name__ == "__main__":
    main()
