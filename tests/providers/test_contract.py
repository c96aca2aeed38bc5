"""What the builder expects of every image provider: ours, and one added by an entry point."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from tests.support.fake_servers.gemini import gemini_image_server
from tests.support.plugins import install, install_example
from tests.support.studies.generated import GeneratedStudy
from tests.support.tiny_pipelines import OPTIONS, save_pipeline
from venire._util.images import clean_image, decode
from venire.providers.images import ImageRequest, image_provider
from venire.specs.base import Mistake
from venire.specs.generator import Generator

REQUEST = ImageRequest("A bowl of soup.", "1:1", seed=7)


@pytest.fixture
def swatches(tmp_path_factory, monkeypatch):
    """Installs the provider that the manual gives as its example."""
    site = tmp_path_factory.mktemp("site")
    install_example("generation.md", site)
    install("", "broken", "venire.image_providers", {"broken": "swatches_missing:Nothing"}, site)
    monkeypatch.syspath_prepend(site)


@pytest.fixture(params=["gemini", "swatches", pytest.param("diffusers", marks=pytest.mark.slow)])
def generator(request, tmp_path, monkeypatch):
    if request.param == "gemini":
        pytest.importorskip("google.genai")
        with gemini_image_server(monkeypatch):
            yield Generator(model="gemini/gemini-3-pro-image")
    elif request.param == "diffusers":
        pytest.importorskip("diffusers")
        save_pipeline("klein", tmp_path / "tiny")
        yield Generator(model="diffusers/tiny", options=OPTIONS)
    else:
        request.getfixturevalue("swatches")
        yield Generator(model="swatches/plain", match="noise")


def test_a_provider_keeps_the_contract(generator, tmp_path):
    with pytest.raises(Mistake) as mistake:
        image_provider(generator.model_copy(update={"options": {"nonsense": 1}}), tmp_path)
    assert mistake.value.at == ("options", "nonsense")

    provider, unopened = (image_provider(generator, tmp_path) for _ in range(2))
    info, price = provider.describe(), provider.price(REQUEST)
    assert generator.match in info.methods
    assert 0 <= price.expected <= price.at_most
    hurried = generator.model_copy(update={"timeout_seconds": 1, "requests_per_minute": 9})
    assert json.dumps(provider.settings()) == json.dumps(image_provider(hurried, Path()).settings())

    provider.open()
    with closing(provider), ThreadPoolExecutor(2) as threads:
        requests = [REQUEST, replace(REQUEST, aspect="3:2")]
        raws = list(threads.map(provider.send, pickle.loads(pickle.dumps(requests))))
        if "edit" in info.methods:
            reference = clean_image(provider.read(raws[0]).image, "reference")
            requests.append(replace(REQUEST, prompt="Make it noodles.", reference=reference))
            raws.append(provider.send(requests[-1]))

    results = [unopened.read(raw) for raw in raws]
    assert results == [provider.read(raw) for raw in raws]
    assert len({result.image for result in results}) == len(results)
    for request, result in zip(requests, results, strict=True):
        width, height = decode(result.image).size
        assert width > height if request.aspect == "3:2" else width == height
        assert result.outcome == "ok"
        assert 0 <= result.usd <= provider.price(request).at_most
        assert str(tmp_path) not in json.dumps([info.name, dict(result.provenance)])


def test_a_free_provider_from_another_package_builds_without_a_budget(tmp_path, swatches):
    study = GeneratedStudy(
        tmp_path, model="swatches/plain", match="noise", budget_usd=None, attempts=2
    )
    cost, built = study.plan().cost, study.build()
    assert (cost.calls, cost.calls_at_worst, cost.usd_at_worst) == (4, 8, 0)
    assert (built.items, built.calls, built.spent_usd) == (4, 4, 0)
    seeds = {item: study.provenance(item)["seed"] for item in study.column("image")}
    assert seeds["c0-us"] == seeds["c0-cn"] != seeds["c1-us"]
    assert not any(study.column("edited").values())
    assert "non-commercial" in built.notes[0]


def test_a_provider_that_cannot_be_imported_is_named(swatches):
    with pytest.raises(Mistake, match="swatches_missing"):
        image_provider(Generator(model="broken/model"), Path())


def test_the_card_names_the_models_licence(tmp_path, swatches):
    study = GeneratedStudy(tmp_path, model="swatches/plain", match="noise", budget_usd=None)
    study.build()
    card = (study.waive_blocking().release().path / "README.md").read_text("utf-8")
    assert "The model's licence: cc-by-nc-4.0, **non-commercial**." in card
