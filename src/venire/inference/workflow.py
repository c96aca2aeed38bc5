"""Work whose next call depends on the last answer, written as one plain generator."""

from collections.abc import Generator
from typing import Generic, TypeVar

Question = TypeVar("Question")
Answer = TypeVar("Answer")
Result = TypeVar("Result")


class Workflow(Generic[Question, Answer, Result]):
    """It keeps nothing on disk: a later run gets as far by giving it the stored answers again."""

    def __init__(self, steps: Generator[Question, Answer, Result]) -> None:
        self._steps = steps
        self.waiting: Question | None = None
        self.result: Result | None = None
        self.answers: list[Answer] = []
        self._go_on()

    def answer(self, answer: Answer) -> None:
        self.answers.append(answer)
        self._go_on()

    def _go_on(self) -> None:
        try:
            self.waiting = self._steps.send(self.answers[-1]) if self.answers else next(self._steps)
        except StopIteration as end:
            self.waiting, self.result = None, end.value
