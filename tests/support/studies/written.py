"""A study of triplets that a chat model writes, and a script for that model."""

import pandas as pd

from tests.support.fake_servers.chat import PRICE
from tests.support.images import make_image
from tests.support.studies.image_files import FileStudy

RESPONSE = "I see two boats and one more. That makes three.\nFinal answer: 3"
VERSIONS = "**Version 1:**\n{}\n\n**Version 2:**\n{}"
MISPERCEIVED = "I see four boats and one more. That makes five.\nFinal answer: 5"
MISREASONED = "I see six boats and one more. That makes nine.\nFinal answer: 9"
STEPS = {
    "respond": ("Answer the question.", RESPONSE),
    "check": ("arrive at the reference", "Yes."),
    "facts": ("List 3 to 6", "Facts:\n1. Two boats in front\n2. One boat behind\n3. Calm water"),
    "rewrite": ("two flawed versions", VERSIONS.format(MISPERCEIVED, MISREASONED)),
    "compare": ("any candidate", "No"),
    "direct": (
        "asks directly",
        "Question: How many are in front?\nTrue: 2\nFalse: 4\nOther: 1|two",
    ),
}


def scripted_writer(slips=None):
    """`slips` maps a question to the step that goes wrong for it, and to that step's reply."""

    def respond(request):
        step = next(name for name, (words, _) in STEPS.items() if words in request.text)
        question = request.text.partition("\n")[0].removeprefix("Question: ")
        faulty, reply = (slips or {}).get(question, (None, None))
        return reply if step == faulty else STEPS[step][1]

    return respond


def written_study(folder, fake_chat, rows, provider="openai", budget=5, **keys):
    model = {"model": f"{provider}/seer", "price": PRICE, "budget_usd": budget, **fake_chat.options}
    written = {"writer": model, "file": "images/rows.csv"} | keys
    study = FileStudy(
        folder, 0, images=None, pools=None, questions=None, triplets={"written": written}
    )
    for name in "abcdef":
        make_image(name).save(folder / "images" / f"{name}.png")
    usual = {"image": "a.png", "question": "How many boats?", "answer": "3", "response": RESPONSE}
    pd.DataFrame([usual | row for row in rows]).to_csv(folder / "images" / "rows.csv", index=False)
    return study


def one_each(names):
    return [{"image": f"{name}.png"} for name in names]
