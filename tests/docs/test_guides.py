"""Each guide is followed on public data, and prints the output and the numbers that it quotes."""

import json
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pytest
import yaml

import venire
from tests.support.cli import run_cli, start_cli
from tests.support.fake_servers.chat import openai_chat_server
from tests.support.fake_servers.hub import WRITE_TOKEN
from tests.support.manual import blocks, blocks_in
from tests.support.paths import ROOT
from tests.support.site import SiteRater

pytestmark = pytest.mark.slow

DOWNLOADS = "https://raw.githubusercontent.com"
# A section that says this quotes a model that is too slow to run here.
REAL_MODEL = "from one run of the real model"
EXTRAS = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"][
    "optional-dependencies"
]


def assert_quoted(quote, output):
    """Line breaks and column widths may differ, and `...` stands for anything."""
    parts = (re.escape(" ".join(part.split())) for part in quote.split("..."))
    assert re.search(".*".join(parts), " ".join(output.split())), (quote, output)


class Reader:
    """Does what a guide says, in the working folder. `printed` is all that they have seen."""

    def __init__(self, judge, running):
        self.judge, self.running = judge, running
        self.spec, self.printed = {}, ""

    def follow(self, page, before=None):
        """`before` holds what to do ahead of a command, by words from its line."""
        self.page, waiting = (ROOT / "docs" / page).read_text("utf-8"), dict(before or {})
        for section in self.page.split("\n## "):
            for language, code in blocks_in(section):
                if language == "sh":
                    for line in code.splitlines():
                        for words in [words for words in waiting if words in line]:
                            waiting.pop(words)()
                        self.run(line)
                elif language == "yaml":
                    self.spec |= yaml.safe_load(code)
                    Path("venire.yaml").write_text(yaml.safe_dump(self.spec, sort_keys=False))
                elif language == "python":
                    exec(code.replace(DOWNLOADS, Path("downloads").resolve().as_uri()), {})
                elif REAL_MODEL not in " ".join(section.split()):
                    assert_quoted(code, self.printed)
        assert not waiting

    def run(self, line):
        match shlex.split(line, comments=True):
            case ["python3", "-m", "venv", ".venv"] | ["source", ".venv/bin/activate"]:
                pass  # the tests' own environment stands in
            case ["pip", "install", "-c", "../venire/constraints.txt", project]:
                extras = re.fullmatch(r"\.\./venire(?:\[(.+)\])?", project)[1]
                assert not extras or set(extras.split(",")) <= set(EXTRAS)
            case ["python", *arguments]:
                subprocess.run([sys.executable, *arguments], check=True)
            case ["venire", "annotate", "host", *arguments]:
                self.rate_on_site(arguments)
            case ["venire", "judge", release, "--model", _, *flags]:
                assert set(flags) <= {"--no-tiles"}
                server = ("--base-url", self.judge.options["base_url"], "--price=free")
                self.venire("judge", release, "--model=openai/fake", *server, "--limit=10")
            case ["venire", *arguments]:
                self.venire(*arguments, code=int(line.endswith("# exits 1")))
            case _:
                pytest.fail(f"The test does not know this command: {line}")

    def venire(self, *arguments, code=0):
        result = run_cli(*arguments)
        assert result.code == code, (arguments, result.out, result.err)
        self.printed += result.out

    def rate_on_site(self, arguments):
        site = self.running.enter_context(start_cli("annotate", "host", *arguments))
        self.running.callback(site.terminate)
        link = next(word for line in site.stdout for word in line.split() if word.endswith("?id="))
        SiteRater(link + "me").start().rate(q1=3, q2=7)

    def assert_numbers(self, *computed):
        """Every statistic in the prose was printed, or is among those that the test computed."""
        sections = (" ".join(section.split()) for section in self.page.split("\n## "))
        prose = " ".join(section for section in sections if REAL_MODEL not in section)
        prose = re.sub(r"```.*?```|Python 3\.\d+", "", prose)
        statistic = r"(?<![\w.])-?\d\.\d{2,3}\b"
        seen = re.findall(statistic, " ".join([self.printed, *computed]))
        assert set(re.findall(statistic, prose)) <= set(seen)


@pytest.fixture
def reader(tmp_path, monkeypatch, hub):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    with openai_chat_server(monkeypatch) as judge, ExitStack() as running:
        yield Reader(judge, running)


def write_as_published(ratings, judgments):
    """The layout of github.com/TIGER-AI-Lab/ImagenHub and VIEScore, at the guide's commits."""

    def write(path, text):
        path = Path("downloads/TIGER-AI-Lab", path)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    people = "ImagenHub/e577d4e8835029f56b65389bc9f67cd5f9fbb0b9/eval/human_ratings/Text-Guided_IE"
    for rater, rows in ratings.groupby("rater"):
        wide = rows.pivot(index=["source", "editor"], columns="question", values="value")
        cells = wide.apply(lambda row: f"[{row['semantic']:g}, {row['quality']:g}]", axis=1)
        sheet = cells.unstack().reindex(rows["source"].unique()).rename_axis(index="uid")
        write(f"{people}/Text-Guided_IE_{rater}.tsv", sheet.to_csv(sep="\t"))

    models = "VIEScore/a35f13fa20e5930a14a1901e6659a987d43bf69b/paper_implementation/_answers"
    judgments[["editor", "source"]] = judgments["item"].str.split("/", expand=True)
    for (judge, editor, question), rows in judgments.groupby(["judge", "editor", "question"]):
        # A score is a list of sub-scores, or now and then one number.
        answers = {
            source: {"score": [10, value] if number % 9 else value}
            for number, (source, value) in enumerate(rows[["source", "value"]].to_numpy())
        }
        name = {"semantic": "SC", "quality": "PQ"}[question]
        path = f"{models}/results_{judge}_0shot/ImagenHub_Text-Guided_IE/{editor}/{name}.json"
        write(path, json.dumps(answers))


def test_auditing_a_judge(reader, public_data):
    ratings, judgments = (
        pd.read_csv(public_data("viescore") / name) for name in ("ratings.csv", "judgments.csv")
    )
    write_as_published(ratings, judgments.copy())
    reader.follow("guide-audit-a-judge.md")
    for name, table in (("ratings.csv", ratings), ("judgments.csv", judgments)):
        assert sorted(pd.read_csv(name).to_numpy().tolist()) == sorted(table.to_numpy().tolist())
    (headline,) = (code for language, code in blocks(ROOT / "README.md") if language == "text")
    assert_quoted(headline, reader.printed)
    assert "skipped 179 of" in " ".join(reader.printed.split())

    wide = ratings.pivot(index=["source", "editor", "question"], columns="rater", values="value")
    same, alike = wide["rater1"] == wide["rater2"], ratings["source"].unique()[55:101]
    inside, outside = same.loc[alike], same.drop(alike)
    assert_quoted(
        f"{inside.sum()} times out of {len(inside)} on {len(alike)} consecutive inputs, "
        f"against {outside.mean():.0%}",
        reader.page,
    )
    ratings[~ratings["source"].isin(alike)].to_csv("rest.csv", index=False)
    flags = ("--cluster=source", "--where=question=quality")
    reader.venire("agree", "rest.csv", *flags)
    files = ("--ratings=rest.csv", "--judgments=judgments.csv", "--judge-scale", 0, 10)
    rest = run_cli("audit", *files, *flags).out
    assert re.search(r"1 +gpt4o .* passes\n +2 +gemini .* passes\n", rest)

    judged = ratings[ratings["item"].isin(judgments["item"])].query("question == 'semantic'")
    reader.assert_numbers(f"{judged['value'].mean():.3f}")


def test_turning_a_dataset_into_a_benchmark(reader, public_data, capsys):
    for name in ("BASS_images.zip", "BASS_data.csv"):
        shutil.copyfile(public_data("bass") / name, name)
    reader.follow("tutorial.md")
    assert capsys.readouterr().out.endswith("True\n")
    assert Path("paper/venire-methods.tex").exists()

    rows = []
    statistics = json.loads(Path("releases/bass-1.0.0/statistics.json").read_bytes())
    for name, found in statistics["questions"].items():
        (two,) = found["between"]
        cells = [
            *(
                " / ".join(f"{found['pools'][pool][key]['value']:.3f}" for pool in ("us", "china"))
                for key in ("alpha", "consensus")
            ),
            *(f"{two[key]['value']:.3f}" for key in ("r", "r_corrected", "shift")),
            two["order"],
            two["level"],
        ]
        rows.append(f"| {name} | {' | '.join(cells)} |")
        assert rows[-1] in reader.page
    reader.assert_numbers(*rows)


def test_making_probes_and_pairs(reader, public_data, hub, gemini, monkeypatch):
    def skip_the_cue_check():
        # It needs SigLIP, which would rightly refuse the fake server's drawings.
        spec = Path("pairs/venire.yaml")
        spec.write_text(re.sub(r"  cue_check:.*\n", "", spec.read_text("utf-8")), "utf-8")

    Path("photos").mkdir()
    for name in ("guitar", "flowers", "night"):
        shutil.copyfile(public_data("photos") / f"{name}.png", f"photos/{name}-lossless.png")
    monkeypatch.setenv("HF_TOKEN", WRITE_TOKEN)
    reader.judge.respond = lambda request: "yes"
    reader.follow("guide-probes-and-pairs.md", {"build pairs": skip_the_cue_check})
    reader.assert_numbers()
    assert len(reader.judge.requests) == 3 * 4
    assert hub.repos["you/photo-probes"].private
    assert venire.verify("copy").passed
    assert len(gemini.requests) == 5 * 2
