"""The rehearsal template's concepts make a set that the gates can accept."""

from importlib.resources import files
from io import BytesIO
from itertools import combinations

import imagehash
import numpy as np
import pytest
from PIL import Image
from pydantic import TypeAdapter

from venire.builders.scenes import render
from venire.specs.document import read_yaml
from venire.specs.scenes import Scene


@pytest.fixture(scope="module")
def concepts():
    path = files("venire.specs") / "templates" / "rehearsal" / "concepts.yaml"
    return read_yaml(path).data


@pytest.mark.slow
def test_variants_differ_and_no_two_concepts_look_alike(concepts):
    scenes = TypeAdapter(Scene)
    images = {
        (concept["id"], variant): render(scenes.validate_python(concept["scene"] | differs))
        for concept in concepts
        for variant, differs in concept["differs"].items()
    }
    assert len(set(images.values())) == 2 * len(concepts)
    hashes = {item: imagehash.phash(Image.open(BytesIO(png))) for item, png in images.items()}
    alike = [
        (first, second)
        for first, second in combinations(hashes, 2)
        if first[0] != second[0] and hashes[first] - hashes[second] <= 10
    ]
    assert alike == []


def test_the_invented_pools_use_the_whole_scale_and_disagree_without_a_shift(concepts):
    items = [means for concept in concepts for means in concept["simulated"].values()]
    us, cn = np.array([[item["us"], item["cn"]] for item in items]).T
    for pool in (us, cn):
        assert 1 <= pool.min() < 1.5
        assert 4.5 < pool.max() <= 5
    assert abs(us.mean() - cn.mean()) < 0.1
    assert np.mean(abs(us - cn) >= 1) > 0.5
    assert ((us > 4) & (cn > 4)).any()
    assert ((us < 2) & (cn < 2)).any()
