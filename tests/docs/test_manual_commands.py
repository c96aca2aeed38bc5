"""Each page's commands are run in order, in a folder with the files that the page speaks of."""

import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
import typer
import yaml

from tests.support.cli import run_cli
from tests.support.fake_servers.chat import gemini_chat_server, openai_chat_server
from tests.support.fake_servers.gemini import gemini_image_server
from tests.support.images import make_image
from tests.support.manual import PAGES, blocks, commands
from tests.support.paths import EXPORTS, ROOT
from tests.support.studies.folder import StudyFolder
from tests.support.studies.generated import GeneratedStudy
from tests.support.studies.image_files import FileStudy
from tests.support.studies.outputs import QUALITY, OutputStudy, battles, outputs
from tests.support.studies.written import RESPONSE, scripted_writer
from venire import Benchmark
from venire.cli import app

pytestmark = pytest.mark.slow

# These need a cluster, a Label Studio or a model's weights. Here they are only parsed, and the
# tests of those parts run their like.
ONLY_PARSED = {
    "annotation.md": "^annotate (serve|push|status|pull)",
    "cluster.md": "--ray",
    "diffusion.md": "^build",
    "judges.md": " study",
    "rating-site.md": "^annotate host",
    "responses.md": "acceptability",
    "training.md": "^(judge|audit)",
}
LOCAL_SERVER = "http://localhost:8000/v1"

with_commands = [path for path in PAGES if commands(path)]


@pytest.mark.parametrize("path", with_commands, ids=lambda path: path.name)
def test_every_command_parses(path):
    for line in commands(path):
        command, words = typer.main.get_command(app), shlex.split(line, comments=True)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        assert command.make_context("venire", words), line


def follow(page, before=None, placeholders=None):
    """`before` holds what a reader does ahead of a command, by words from its line."""
    waiting = dict(before or {})
    for line in commands(ROOT / ("" if page == "README.md" else "docs") / page):
        if page in ONLY_PARSED and re.search(ONLY_PARSED[page], line):
            continue
        for words in [words for words in waiting if words in line]:
            waiting.pop(words)()
        words = [(placeholders or {}).get(w, w) for w in shlex.split(line, comments=True)]
        result = run_cli(*(found for word in words for found in _expanded(word)))
        assert result.code == 0, (line, result.out, result.err)
    assert not waiting


def _expanded(word):
    return sorted(Path().glob(word)) if "*" in word else [word]


@pytest.fixture(scope="module")
def example_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("desk")
    pools = {"us": {"raters": 5}, "cn": {"language": "zh", "raters": 5}}
    gates = [{"check": "reliability", "question": "liking", "min": 0.5}]
    study = FileStudy(folder / "my-study", name="my-benchmark", pools=pools, gates=gates).rated()
    ratings = study.ratings()
    study.annotate.import_ratings(study.ratings(prefix="early"), round="pilot")
    shutil.copytree(study.release().path, folder / "my-release")
    for name in ("ratings.csv", "pilot.csv"):
        ratings.to_csv(folder / name, index=False)
    named = {"item": "excerpt", "rater": "user", "pool": "language", "value": "joy"}
    survey = ratings.rename(columns=named).assign(fear=6 - ratings["value"])
    survey.drop(columns="question").to_excel(folder / "survey.xlsx", index=False)
    return folder


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")


@pytest.fixture
def ratings(example_files):
    """Puts a rated study, its release and some rating files into the working folder."""
    shutil.copytree(example_files, ".", dirs_exist_ok=True)
    return pd.read_csv("ratings.csv")


def edit(spec, old, new):
    Path(spec).write_text(Path(spec).read_text("utf-8").replace(old, new), "utf-8")


def test_readme(example_files):
    shutil.copy(example_files / "ratings.csv", ".")
    follow("README.md")


def test_annotation(ratings):
    def rate_a_project():
        project = min(Path("to-rate/week-1").rglob("tasks.json"))
        chosen = {"from_name": "liking", "type": "choices", "value": {"choices": ["3"]}}
        answer = {"result": [chosen | {"to_name": "_image"}], "completed_by": 2}
        tasks = pd.read_json(project).assign(id=lambda rows: rows.index + 1, project=1)
        tasks["annotations"] = [[answer | {"id": number}] for number in tasks["id"]]
        tasks.to_json("project-1.json", orient="records")

    def rate_a_batch():
        sheet = pd.read_csv(min(Path().rglob("batch-001.csv")))
        sheet.assign(rater="worker", liking=3).to_csv("results.csv", index=False)

    def want_more_raters():
        edit("my-study/venire.yaml", "raters: 5", "raters: 7")

    follow(
        "annotation.md",
        {"week-1": want_more_raters, "project-": rate_a_project, "results.csv": rate_a_batch},
    )


def test_rating_site_and_research_ethics(ratings):
    page = ROOT / "docs" / "rating-site.md"
    study = StudyFolder("my-study").edit(gates=None, **yaml.safe_load(blocks(page)[0][1]))
    with study.annotate.host():
        follow("rating-site.md")
    study.edit(**yaml.safe_load(blocks(page.with_name("research-ethics.md"))[0][1]))
    follow("research-ethics.md")
    assert "ann@" not in study.spec.read_text("utf-8")


def test_audit(ratings, monkeypatch):
    with openai_chat_server(monkeypatch) as fake_chat:
        server = ("--base-url", fake_chat.options["base_url"], "--price=free")
        assert run_cli("judge", "my-release", "--model=openai/seer", *server).code == 0
    source, editor = ratings["item"].str[:3], ratings["item"].str[4:]
    ratings.assign(source=source, editor=editor).to_csv("ratings.csv", index=False)
    scores = ratings.drop_duplicates("item")[["item", "value"]]
    scores.to_csv("scores.csv", index=False)
    scores.assign(value=2 * scores["value"]).to_csv("judgments.csv", index=False)
    for page in ("audit.md", "choosing-a-judge.md", "paper.md"):
        follow(page)


def test_building():
    follow("building.md", {"plan": lambda: make_image("tea").save("my-study/images/tea.png")})


def test_commands(ratings):
    shutil.copy(EXPORTS / "stars.json", "export.json")
    for name in ("first", "second"):
        make_image("tea", name, 256).save(f"{name}.jpg")
    follow("commands.md")
    follow("image-measures.md")


@pytest.mark.parametrize("page", ["gates.md", "statistics.md"])
def test_pages_that_start_from_ratings(ratings, page):
    follow(page)


def test_generation(monkeypatch):
    GeneratedStudy("study", concepts=6)
    with gemini_image_server(monkeypatch) as server:
        follow("generation.md")
    assert len(server.requests) == 12


def test_judges(ratings, monkeypatch):
    monkeypatch.setattr("venire.inference.chat_client._REQUESTS_PER_MINUTE", 60_000)
    with openai_chat_server(monkeypatch) as own, gemini_chat_server(monkeypatch) as paid:
        follow("judges.md", placeholders={LOCAL_SERVER: own.options["base_url"], "IN,OUT": "1,2"})
    assert len(own.requests) == len(paid.requests) > 0


def test_own_judge():
    page, study = ROOT / "docs" / "own-judge.md", OutputStudy(Path("battles")).voted()
    (template, *_), (code,) = (
        [c for kind, c in blocks(page) if kind == k] for k in ("yaml", "python")
    )
    study.release().path.rename("my-release")
    exec(code, {})
    assert "longer" in run_cli("audit", "my-release").out
    shutil.rmtree("my-release")
    make_image("tea").save("tea.png")
    rows = [row | {"image": "../tea.png"} for row in outputs(2)]
    OutputStudy(Path("my-release"), rows, questions=QUALITY).build()
    Path("mine.yaml").write_text(template)
    follow("own-judge.md", placeholders={"IN,OUT": "1,2"})


@pytest.mark.parametrize(
    "row", re.findall(r"\| `(--model .*?)` \|", (ROOT / "docs" / "services.md").read_text("utf-8"))
)
def test_each_services_recipe_is_accepted(ratings, row):
    planned = run_cli(
        "judge", "my-release", "--price=1,2", *shlex.split(row), "--dry-run", "--limit=1"
    )
    assert "1 call to make" in planned.out, planned.err


def test_responses():
    def vote():
        votes = OutputStudy(Path("own")).votes()
        votes.to_csv("votes.csv", index=False)
        verdicts = votes.drop_duplicates(["item", "order"]).assign(judge="seer")
        verdicts[["item", "judge", "order", "value"]].to_csv("verdicts.csv", index=False)
        pd.DataFrame(battles()).to_parquet("battles.parquet")

    follow("responses.md", {"votes.csv": vote})


@pytest.mark.parametrize("page", ["diffusion.md", "probes.md", "scenes.md", "training.md"])
def test_pages_that_start_from_a_template(page):
    follow(page)


def test_power():
    follow("power.md")


def test_co_authors(ratings):
    def rate_apart():
        theirs = Benchmark(shutil.copytree("my-study", "from-berlin"))
        theirs.annotate.import_ratings(ratings.head(5).assign(rater=[f"r{n}" for n in range(5)]))

    follow("co-authors.md", {"--dry-run": rate_apart})


def test_rating_files(ratings):
    for number, pool in enumerate(("us", "us", "cn"), 1):
        shutil.copy(EXPORTS / f"{pool}.json", f"project-{number}.json")
    one_pool = ratings.query("pool == 'cn'").drop(columns="pool")
    one_pool.to_csv("ratings.csv", index=False)
    regions = one_pool["value"].map(lambda value: ("NA", "EU", "AS")[value % 3])
    one_pool.assign(value=regions).to_csv("regions.csv", index=False)
    norms = {"file_name": ratings["item"].unique(), "val_mean_us": 3, "val_sd_us": 1, "val_n_us": 9}
    pd.DataFrame(norms).to_csv("BASS_data.csv", index=False)
    shutil.copytree("my-study/images", "images")
    shutil.copy("my-study/venire.yaml", "study.yaml")
    edit("study.yaml", "questions:", "questions:\n  valence: {scale: [1, 9], text: {en: a, zh: b}}")
    Benchmark("study.yaml").build()
    follow("rating-files.md")


def test_releases(ratings, hub):
    def release_again():
        edit("my-study/venire.yaml", "1.0.0", "1.1.0")
        Benchmark("my-study").release()

    follow("releases.md", {"diff": release_again})


def test_written_triplets(monkeypatch):
    _, spec = blocks(ROOT / "docs" / "written-triplets.md")[0]
    Path("data").mkdir()
    for name in "ab":
        make_image(name).save(f"data/{name}.png")
    rows = {"image": ["a.png", "b.png"], "question": "How many?", "answer": 3, "response": RESPONSE}
    pd.DataFrame(rows).to_csv("data/rows.csv", index=False)
    with openai_chat_server(monkeypatch) as fake_chat:
        fake_chat.respond = scripted_writer()
        Path("venire.yaml").write_text(spec.replace(LOCAL_SERVER, fake_chat.options["base_url"]))
        follow("written-triplets.md")
    assert len(fake_chat.requests) == 10


def test_no_page_is_forgotten():
    tests = "".join(path.read_text("utf-8") for path in Path(__file__).parent.glob("test_*.py"))
    assert {path.name for path in with_commands} <= set(re.findall(r'"([\w-]+\.md)"', tests))
