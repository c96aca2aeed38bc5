"""The writer's prompts. They are in the cache keys, so a new wording asks every row again."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

from venire._util.hashing import seed_from
from venire.builders.question_rows import SourceRow
from venire.providers.chat import ChatRequest, ImageRef, user

_YES_OR_NO = ("Yes", "No")
_WORD_TOKENS, _FACTS_TOKENS, _QUESTION_TOKENS = 8, 300, 150
_VALUE_ORDERS = tuple(permutations(("the true value", "that of version 1", "that of version 2")))
_ASK_DIRECTLY = (
    "Write a question that asks directly for that fact, needs no reasoning, and does not give its "
    "answer away. Keep each answer to a few words."
)


@dataclass(frozen=True)
class WriterPrompts:
    """The requests about one row, in the order in which they are sent."""

    row: SourceRow
    max_tokens: int

    def respond(self) -> ChatRequest:
        return self._ask(
            self.max_tokens,
            "Answer the question. First say what you see in the image that bears on it, then "
            "reason in a few short sentences. End with a line of the form `Final answer: ...`.",
        )

    def check(self, correct: str) -> ChatRequest:
        return self._ask(
            _WORD_TOKENS,
            f"Reference answer: {self.row.answers[0]}",
            f"Response:\n{correct}",
            "Does the response arrive at the reference answer? Answer Yes or No.",
            choices=_YES_OR_NO,
        )

    def facts(self, correct: str) -> ChatRequest:
        return self._ask(
            _FACTS_TOKENS,
            f"Correct response:\n{correct}",
            "List 3 to 6 short facts that can be seen in the image and bear on the answer, such "
            "as counts, colours, sizes and text. Write one fact on each line, and nothing else.",
        )

    def rewrite(self, correct: str, facts: Sequence[str]) -> ChatRequest:
        # Left to itself, a writer may put one wrong number on each side of the true one.
        ascending = _VALUE_ORDERS[seed_from("value order", self.row.id) % len(_VALUE_ORDERS)]
        return self._rewrite(
            correct,
            facts,
            "These are test cases for a grader. Write two flawed versions of the correct "
            "response. Choose one visual fact that it states, and that could have at least three "
            "values. Copy it word for word, and change only that value and what follows from it.\n"
            "Version 1 gives the fact a wrong value, and reasons soundly from it.\n"
            "Version 2 gives the same fact another wrong value, and also makes a clear error of "
            "reasoning.\n"
            "To someone who cannot see the image, all three values must be equally plausible. If "
            f"they are numbers, their order from low to high is: {', '.join(ascending)}.\n"
            "Each must end in a wrong answer of its own, written as the correct response writes "
            "its final answer. Neither may mention another's value, hint that it is flawed, or "
            "repeat the list of facts.",
        )

    def compare(self, answers: Sequence[str]) -> ChatRequest:
        return self._ask(
            _WORD_TOKENS,
            f"Reference answer: {self.row.answers[0]}",
            "\n".join(f"Candidate: {answer}" for answer in dict.fromkeys(answers)),
            "Does any candidate mean the same as the reference answer? Answer Yes or No.",
            choices=_YES_OR_NO,
        )

    def direct_question(self, correct: str, misperceived: str, misreasoned: str) -> ChatRequest:
        return self._ask(
            _QUESTION_TOKENS,
            f"Correct response:\n{correct}",
            f"First flawed response:\n{misperceived}",
            f"Second flawed response:\n{misreasoned}",
            f"The first flawed response gets one visual fact wrong. {_ASK_DIRECTLY}",
            "Reply in five lines. Start the first with `Question:`, the second with `True:` and "
            "what the image shows, the third with `False:` and what the first flawed response "
            "claims, the fourth with `Second:` and what the second one claims, and the fifth with "
            "`Other:` and one more wrong answer. Use the responses' own words, but where two "
            "claims mean the same, write them the same.",
        )

    def _rewrite(self, correct: str, facts: Sequence[str], task: str) -> ChatRequest:
        return self._ask(
            2 * self.max_tokens,
            f"Right answer: {self.row.answers[0]}",
            f"Correct response:\n{correct}",
            "Visual facts:\n" + "\n".join(f"- {fact}" for fact in facts),
            task,
            # In words, because a small model copies a form's blanks.
            "Write each version in full, under the headings `Version 1:` and `Version 2:`.",
        )

    def _ask(self, tokens: int, *paragraphs: str, choices: tuple[str, ...] = ()) -> ChatRequest:
        assert self.row.image
        text = "\n\n".join([f"Question: {self.row.question}", *paragraphs])
        return ChatRequest((user(ImageRef(self.row.image), text),), tokens, choices=choices)


class SharedFactPrompts(WriterPrompts):
    """The wording of venire 0.1.0, by which the replies that it stored are found."""

    def rewrite(self, correct: str, facts: Sequence[str]) -> ChatRequest:
        return self._rewrite(
            correct,
            facts,
            "These are test cases for a grader. Write two flawed versions of the correct "
            "response, with its layout, length, tone and level of detail.\n"
            "Version 1 gets one visual fact wrong, and reasons soundly from it.\n"
            "Version 2 gets the same fact wrong, and also makes a clear error of reasoning.\n"
            "Each must end in a wrong answer, written as the correct response writes its final "
            "answer. Neither may hint that it is flawed, or repeat the list of facts.",
        )

    def direct_question(self, correct: str, misperceived: str, misreasoned: str) -> ChatRequest:
        return self._ask(
            _QUESTION_TOKENS,
            f"Correct response:\n{correct}",
            f"Flawed response:\n{misperceived}",
            f"The flawed response gets one visual fact wrong. {_ASK_DIRECTLY}",
            "Reply in four lines. Start the first with `Question:`, the second with `True:` and "
            "what the image shows, the third with `False:` and what the flawed response claims, "
            "and the fourth with `Other:` and two more wrong answers, separated by `|`.",
        )
