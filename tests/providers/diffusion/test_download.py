"""The real Hub client and diffusers, downloading a tiny model from a fake Hub on loopback."""

import json
from urllib.parse import unquote, urlsplit

import pytest

from tests.support.fake_servers.hub import blob_id
from tests.support.fake_servers.loopback import LoopbackServer, QuietHandler
from tests.support.studies.image_files import FileStudy
from tests.support.tiny_pipelines import OPTIONS, opened, provider_of, save_pipeline
from venire._util.errors import InputError, StoppedError
from venire.providers.images import ImageRequest

pytestmark = pytest.mark.slow

MODEL = "someone/tiny"
COMMIT = "1a" * 20
TURKEY = ImageRequest("a roast turkey", "1:1", 7)


class ModelRepoHandler(QuietHandler):
    def do_GET(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        hub.requests.append(path)
        name = path.split("/", 5)[-1]
        if hub.fault and hub.fault[0] in path:
            self.answer(b"", *hub.fault[1:])
        elif "/tree/" in path:
            tree = [
                {"type": "file", "path": name, "size": len(data), "oid": blob_id(data)}
                for name, data in hub.files.items()
            ]
            self.answer(json.dumps(tree).encode())
        elif path.startswith("/api/"):
            siblings = [{"rfilename": name} for name in hub.files]
            self.answer(json.dumps({"id": MODEL, "sha": COMMIT, "siblings": siblings}).encode())
        elif name in hub.files:
            self.answer(hub.files[name])
        else:
            self.answer(b"", 404, "EntryNotFound")

    def do_HEAD(self):
        self.do_GET()

    def answer(self, body, status=200, code=""):
        self.send(
            status, body, {"ETag": blob_id(body), "X-Repo-Commit": COMMIT, "X-Error-Code": code}
        )


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    pytest.importorskip("diffusers")
    folder = save_pipeline("sd", tmp_path_factory.mktemp("sd"))
    (folder / "README.md").write_text("---\nlicense: cc-by-nc-4.0\n---\n")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.*")}


@pytest.fixture
def hub(files, tmp_path, monkeypatch):
    from huggingface_hub import constants, hf_api

    with LoopbackServer(ModelRepoHandler).running() as server:
        server.files, server.requests, server.fault = dict(files), [], None
        url = server.url
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(hf_api.api, "endpoint", url)
        yield server


def test_commit_and_licence_are_recorded_and_the_cache_serves_offline(hub, monkeypatch):
    with opened(MODEL) as draw:
        result = draw(TURKEY)
    expected = {"revision": COMMIT, "licence": "cc-by-nc-4.0", "non_commercial": True}
    assert result.provenance.items() >= expected.items()

    hub.requests.clear()
    info = provider_of(MODEL).describe()
    assert (info.methods, info.non_commercial, hub.requests) == (("noise",), True, [])
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with opened(MODEL) as draw:
        assert draw(TURKEY) == result


def test_the_first_build_tells_the_licence_that_came_with_the_download(hub, tmp_path):
    generator = {"model": f"diffusers/{MODEL}", "match": "noise", "attempts": 1, "options": OPTIONS}
    concept = {"id": "meal", "subject": {"us": "a turkey", "cn": "a fish"}}
    pairs = {"generator": generator, "variants": ["us", "cn"], "concepts": [concept]}
    study = FileStudy(tmp_path / "study", 0, images=None, pairs=pairs)
    assert "licence is unknown" in " ".join(study.plan().cost.notes)
    said = " ".join(study.build().notes)
    assert "cc-by-nc-4.0" in said
    assert "unknown" not in said


def test_a_missing_method_shows_before_any_weights_are_fetched(hub):
    with pytest.raises(InputError, match="cannot match by 'edit'"):
        provider_of(MODEL, "edit").open()
    assert hub.requests
    assert not any("safetensors" in path for path in hub.requests)


def test_a_broken_download_stops_and_is_resumed(hub):
    hub.fault = ("unet/diffusion_pytorch_model", 403)
    with pytest.raises(StoppedError, match="download failed"):
        provider_of(MODEL).open()
    hub.fault = None
    hub.files["model_index.json"] = b"spoilt"  # what has arrived is not fetched again
    with opened(MODEL) as draw:
        assert draw(TURKEY).image


@pytest.mark.parametrize(
    ("status", "code", "kind", "message"),
    [
        (401, "GatedRepo", StoppedError, "is gated"),
        (404, "RepoNotFound", InputError, "no such model"),
        (404, "RevisionNotFound", InputError, "no revision 'v2'"),
        (404, "EntryNotFound", InputError, "no model_index.json"),
    ],
)
def test_the_hubs_refusals_are_explained(hub, status, code, kind, message):
    hub.fault = (MODEL, status, code)
    with pytest.raises(kind, match=message):
        provider_of(MODEL, revision="v2").open()


def test_a_model_with_only_pickles_is_refused(hub):
    hub.files = {name.replace(".safetensors", ".bin"): data for name, data in hub.files.items()}
    with pytest.raises(InputError, match="no safetensors weights"):
        provider_of(MODEL).open()
