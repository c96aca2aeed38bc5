"""The workflow that writes a triplet from one dataset row, or drops the row with a reason."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass

from venire._util.hashing import fingerprint
from venire.builders.question_rows import SourceRow
from venire.builders.triplets.written import replies
from venire.builders.triplets.written.leaks import text_leak
from venire.builders.triplets.written.prompts import SharedFactPrompts, WriterPrompts
from venire.inference.cached_client import Steps
from venire.inference.chat_client import ChatClient
from venire.inference.workflow import Workflow
from venire.providers.chat import ChatRequest, Reply
from venire.validation.gates.probes.answers import final_answer

MAX_RESPONSE_CHARS, MIN_FACTS, MAX_CHOICES = 1600, 3, 4

_THINK_TAG = re.compile(r"</?think(ing)?>", re.IGNORECASE)
_YES_OR_NO = ("yes", "no", "true", "false")


@dataclass
class DroppedError(Exception):
    """Why a row gives no triplet. It is released, so it quotes neither the model nor the user."""

    reason: str
    detail: str


class TripletWriter:
    """One row's workflow, replayed from the cache: it asks the model and checks each reply.

    Attributes:
        shares_fact: Whether venire 0.1.0 bought the row's worse responses, with one wrong fact in
            both. With `keep_shared`, such a row goes on by that version's prompts and checks.
    """

    def __init__(
        self, row: SourceRow, chat: ChatClient, max_tokens: int, *, keep_shared: bool
    ) -> None:
        self.row, self._chat, self._prompts = row, chat, WriterPrompts(row, max_tokens)
        self._keep_shared, self.shares_fact = keep_shared, False
        self.last_reply: Reply | None = None
        self.workflow = Workflow.start(self._steps())

    def _steps(self) -> Steps[dict[str, str] | DroppedError]:
        """Returns the written columns of the triplet, or why there is none."""
        try:
            return (yield from self._triplet())
        except DroppedError as dropped:
            return dropped.with_traceback(None)

    def expected_requests(self) -> list[ChatRequest]:
        """Every request if the row is not dropped, with filler for what is yet to be written."""
        row, prompts = self.row, self._prompts
        text = row.response or "x" * MAX_RESPONSE_CHARS
        return [
            *([prompts.respond()] if row.response is None else []),
            prompts.check(text),
            prompts.facts(text),
            prompts.rewrite(text, ["x" * replies.MAX_FACT_CHARS] * replies.MAX_FACTS),
            prompts.compare(row.answers[:1]),
            prompts.direct_question(text, text, text),
        ]

    def _triplet(self) -> Steps[dict[str, str]]:
        row, prompts = self.row, self._prompts
        correct = yield from self._correct_response()
        facts = replies.facts_in((yield from self._ask(prompts.facts(correct), "the facts")))
        if len(facts) < MIN_FACTS:
            detail = f"{len(facts)} usable, and {MIN_FACTS} are needed."
            raise DroppedError("too_few_facts", detail)

        earlier = SharedFactPrompts(row, prompts.max_tokens)
        if self._keep_shared and self._chat.has_reply(earlier.rewrite(correct, facts)):
            self.shares_fact, self._prompts, prompts = True, earlier, earlier
        written = yield from self._ask(prompts.rewrite(correct, facts), "the worse responses")
        if not (versions := replies.versions_in(written, facts)):
            raise DroppedError("no_versions", "The reply does not hold the two worse responses.")
        misperceived, misreasoned = versions
        if misperceived == misreasoned:
            raise DroppedError("same_versions", "The two worse responses are the same.")
        right = {replies.plain(answer) for answer in (*row.answers, final_answer(correct) or "")}
        answers = [final_answer(version) or "" for version in versions]
        if not all(answers):
            raise DroppedError("no_final_answer", "A worse response has no final answer.")
        if right.intersection(map(replies.plain, answers)):
            raise DroppedError("right_answer", "A worse response ends in the right answer.")
        if len(set(map(replies.plain, answers))) == 1 and not self.shares_fact:
            raise DroppedError("same_answer", "The two worse responses end in the same answer.")
        compared = yield from self._ask(prompts.compare(answers), "a comparison of the answers")
        if replies.yes_or_no(compared) is not False:
            detail = "A worse answer may mean the same as the right one."
            raise DroppedError("not_clearly_wrong", detail)

        request = prompts.direct_question(correct, misperceived, misreasoned)
        fields = replies.fields_in((yield from self._ask(request, "the direct question")))
        responses = {"correct": correct, "misperceived": misperceived, "misreasoned": misreasoned}
        triplet = responses | _direct_question(row, fields)
        if not self.shares_fact and (leak := text_leak(triplet, fields)):
            raise DroppedError(*leak)
        return triplet

    def _correct_response(self) -> Steps[str]:
        row, prompts = self.row, self._prompts
        if row.image_error:
            raise DroppedError("unreadable_image", row.image_error)
        cells = {"image": row.image, "question": row.question, "answer": row.answers}
        for name, cell in (cells | {"response": row.response != ""}).items():
            if not cell:
                raise DroppedError(f"no_{name}", f"The row has no {name}.")
        correct = row.response or (yield from self._ask(prompts.respond(), "a correct response"))
        if _THINK_TAG.search(correct):
            raise DroppedError("think_tags", "The correct response has thinking tags.")
        if len(correct) > MAX_RESPONSE_CHARS:
            raise DroppedError("too_long", f"The correct response has {len(correct):,} characters.")
        checked = yield from self._ask(prompts.check(correct), "a check of the response")
        if not replies.yes_or_no(checked):
            detail = "No clear yes that the response reaches the answer."
            raise DroppedError("not_confirmed", detail)
        # The worse responses must have such a line, and a judge could tell them by it.
        return correct if final_answer(correct) else f"{correct}\nFinal answer: {row.answers[0]}"

    def _ask(self, request: ChatRequest, what: str) -> Steps[str]:
        two_answers = replies.plain(self.row.answers[0]) in _YES_OR_NO
        # Checked here, and not when the row is read, so that one that is paid for is not lost.
        if two_answers and not (self.shares_fact or self._chat.has_reply(request)):
            raise DroppedError("yes_or_no", "Both worse responses would end in the same answer.")
        reply = yield from self._chat.reply(request, self.row.where)
        self.last_reply = reply
        text = replies.without_thoughts(reply.text)
        # A yes or no stands, even if the explanation after it was cut off.
        decided = request.choices and replies.yes_or_no(text) is not None
        if reply.outcome != "ok" and not (reply.outcome == "truncated" and decided):
            why = f" {reply.detail}" * (reply.outcome == "rejected")
            raise DroppedError(
                f"reply_{reply.outcome}", f"When the model was asked for {what}.{why}"
            )
        return text


def _direct_question(row: SourceRow, fields: Mapping[str, str]) -> dict[str, str]:
    question, true, false = (fields.get(name, "") for name in ("question", "true", "false"))
    plain_true, plain_false = replies.plain(true), replies.plain(false)
    if not (question and plain_true and plain_false) or plain_true == plain_false:
        raise DroppedError("no_direct_question", "No question with a true and a false answer.")
    if replies.mentions(question, plain_true) and not replies.mentions(question, plain_false):
        raise DroppedError("telling_question", "The direct question holds its own answer.")
    choices: dict[str, str] = {}
    for choice in (true, false, fields.get("second", ""), *fields.get("other", "").split("|")):
        if replies.plain(choice) and len(choices) < MAX_CHOICES:
            choices.setdefault(replies.plain(choice), choice.strip().rstrip("."))
    shuffled = sorted(choices.values(), key=lambda choice: fingerprint(row.id, choice))
    return {
        "fact_question": question,
        "fact_answer": choices[plain_true],
        "fact_choices": json.dumps(shuffled, ensure_ascii=False),
    }
