"""Running a judge on a fake chat server, and scripts for its replies."""

import re

import venire
from tests.support.fake_servers.chat import PRICE
from tests.support.studies.folder import StudyFolder
from tests.support.studies.mixed import IN_FLIGHT
from venire._util.hashing import digest, seed_from


def judge(target, fake_chat, **options):
    target = getattr(target, "spec", target)
    return venire.judge(target, "openai/seer", **fake_chat.options | {"price": "free"} | options)


def judge_command(target, fake_chat):
    """The arguments of a paid run, for the command line."""
    options = {"model": "openai/seer", "name": "seer", "base-url": fake_chat.options["base_url"]}
    options |= {"price": PRICE, "budget-usd": 100, "concurrency": IN_FLIGHT}
    return ["judge", target, *(f"--{name}={value}" for name, value in options.items())]


def judgments(judged):
    """All that the workspace of a `JudgeResult` holds."""
    return StudyFolder(judged.workspace.parent).stored_table("judgments")


def perfect_judge(study):
    """It knows each image by its hash, and each response by its words."""
    tables = study.assembled().tables

    def respond(request):
        image, text = digest(request.images[0]), request.text
        if responses := re.findall(r"Response [ABC]:\n(.*?)\n\n", text, re.DOTALL):
            (triplet,) = tables["triplets"][tables["triplets"]["image"].eq(image)].itertuples()
            scores = {triplet.correct: 9, triplet.misperceived: 5, triplet.misreasoned: 2}
            return "".join(f"<answer>{scores[response]}</answer>" for response in responses)
        if "Response:" in text:
            true = [
                probe.corrupted if image == probe.image_flip else probe.clean
                for probe in tables["probes"].itertuples()
                if image in (probe.image, probe.image_flip, probe.image_null)
            ]
            return "Yes" if any(trace in text for trace in true) else "No"
        return tables["triplets"].set_index("image").loc[image, "fact_answer"]

    return respond


def deterministic_judge(request):
    """Arbitrary answers, but always the same to the same request."""
    seed = seed_from(request.text, [image.hex() for image in request.images])
    if "Response A:" in request.text:
        return "<answer>9</answer><answer>5</answer><answer>2</answer>"
    return ("Yes", "No")[seed % 2] if "Response:" in request.text else str(1 + seed % 5)


def answer_tags(*scores):
    return "".join(f"<answer>{score}</answer>" for score in scores)
