import gc
import os
import shutil
from functools import cache
from pathlib import Path

import pytest

# Set before any library reads them: tests reach nothing but loopback.
os.environ.update(
    HF_HUB_DISABLE_TELEMETRY="1",
    HF_HUB_DISABLE_PROGRESS_BARS="1",
    HF_UPDATE_DOWNLOAD_COUNTS="0",
    HF_HUB_DISABLE_IMPLICIT_TOKEN="1",
    HF_DATASETS_DISABLE_PROGRESS_BARS="1",
    NO_GCE_CHECK="true",
    AWS_EC2_METADATA_DISABLED="true",
    DO_NOT_TRACK="1",
)

PUBLIC_DATA = Path(os.environ.get("VENIRE_DATA", Path(__file__).parents[2] / "shared" / "data"))

# Started first, so that no process is left alone with a long file at the end.
LONGEST = ("test_label_studio.py", "test_ray.py", "test_real_model.py")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.path.name not in LONGEST)
    # With PyTorch loaded, each full collection walks millions of objects that never die.
    gc.freeze()
    gc.set_threshold(20_000, 20, 20)


@pytest.fixture(scope="session", autouse=True)
def pairs_measured_once():
    """Hundreds of tests build the same few pairs, each in a new workspace."""
    from tests.support.images import remembered_match_scores

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            "venire.validation.images.group_measures.decoded_match_scores", remembered_match_scores
        )
        yield


@pytest.fixture(scope="session")
def public_data():
    """Gives a folder of public data by name. Their licences keep them out of the repository."""

    def folder(name):
        if not (PUBLIC_DATA / name).is_dir():
            pytest.skip(f"the public data set '{name}' is absent: see docs/development.md")
        return PUBLIC_DATA / name

    return folder


@pytest.fixture
def study(tmp_path):
    """Twelve pairs of image files and two pools, not yet built."""
    from tests.support.studies.image_files import FileStudy

    return FileStudy(tmp_path / "study")


@pytest.fixture
def workspace(tmp_path):
    """A new workspace, open for writing."""
    from venire.workspace.store import open_workspace

    with open_workspace(tmp_path / "workspace") as opened:
        yield opened


@pytest.fixture(scope="module")
def page():
    """A page in a real browser, which may open files and nothing else."""
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser.new_context(offline=True).new_page()
        browser.close()


@pytest.fixture
def hub(tmp_path):
    """A fake Hugging Face Hub for datasets."""
    from tests.support.fake_servers.hub import hub_server

    with hub_server(tmp_path / "hub-cache") as server:
        yield server


@pytest.fixture
def gemini(monkeypatch):
    """A fake Gemini server for image calls."""
    pytest.importorskip("google.genai")
    from tests.support.fake_servers.gemini import gemini_image_server

    with gemini_image_server(monkeypatch) as server:
        yield server


@pytest.fixture
def fake_chat(monkeypatch):
    """The model of a fake OpenAI-compatible server."""
    from tests.support.fake_servers.chat import openai_chat_server

    with openai_chat_server(monkeypatch) as model:
        yield model


@pytest.fixture(scope="session")
def tiny_pipeline(tmp_path_factory):
    """Gives the folder of a diffusers pipeline with a few random weights, by family."""
    pytest.importorskip("diffusers")
    from tests.support.tiny_pipelines import save_pipeline

    return cache(lambda family: save_pipeline(family, tmp_path_factory.mktemp(family)))


@pytest.fixture
def format_1(tmp_path):
    """The folder of a study that venire 0.1.0 built, rated, judged and released."""
    from tests.support.paths import FORMAT_1

    shutil.unpack_archive(FORMAT_1 / "study.zip", tmp_path / "format-1")
    return tmp_path / "format-1"
