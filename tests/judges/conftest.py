import pytest

from tests.support.judging import perfect_judge
from tests.support.studies.image_files import FileStudy
from tests.support.studies.scenes import scene_study


@pytest.fixture
def small(tmp_path):
    """Two pairs of images, built."""
    study = FileStudy(tmp_path / "small", groups=2)
    study.build()
    return study


@pytest.fixture
def drawn(tmp_path, fake_chat):
    """Drawn probes and triplets, which the fake chat model judges perfectly."""
    study = scene_study(tmp_path / "drawn")
    fake_chat.respond = perfect_judge(study)
    return study
