"""What a browser sends, held to the limits and to the answers on offer."""

import re
from collections import defaultdict, deque
from collections.abc import AsyncIterable, Mapping, Sequence
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import parse_qsl

from venire._util.limits import MAX_ARRIVALS, MAX_COMMENT, MAX_REQUEST_BYTES, MAX_SHORT_TEXT
from venire.annotation.assignments.task_text import answer_code
from venire.annotation.web.content import Form, PoolContent
from venire.specs.crowd import Crowd
from venire.specs.questions import Question
from venire.workspace.pseudonyms import normalize_rater_id

SKIP_REASONS = ("broken_image", "unclear", "uncomfortable", "other")
ID_PARAMETERS = ("PROLIFIC_PID", "participantId", "response_id", "workerId", "id")

_ID = re.compile(rf"[\w-][\w.@+-]{{0,{MAX_SHORT_TEXT - 1}}}")
_UNFILLED = ("undefined", "null", "None")  # what a panel's script writes for a missing id
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")

Fields = Mapping[str, str]


class RefusalError(Exception):
    """Ends a request with a page that says why. `key` names one of the site's words."""

    def __init__(self, status: int, key: str, number: int = 0) -> None:
        super().__init__(key)
        self.status, self.key, self.number = status, key, number


async def read_fields(stream: AsyncIterable[bytes]) -> Fields:
    body = bytearray()
    async for chunk in stream:
        body += chunk
        if len(body) > MAX_REQUEST_BYTES:
            raise RefusalError(413, "too_long")
    fields = parse_qsl(body.decode(errors="replace"))
    return {name: _CONTROL.sub("", value).strip() for name, value in fields}


def read_answers(form: Form, fields: Fields) -> dict[str, str]:
    """By question. Fields are numbered, since a question's name may say what it is for."""
    answers = {}
    for number, (name, question) in enumerate(form.questions.items(), 1):
        if given := fields.get(f"q{number}"):
            answers[name] = _checked(question, given, number)
        elif not question.optional:
            raise RefusalError(422, "required", number=number)
    return answers


def _checked(question: Question, given: str, number: int) -> str:
    if question.free_text:
        if len(given) > MAX_COMMENT:
            raise RefusalError(413, "too_long")
        return given
    if question.names:  # by its place, since the name of a choice may be a variant's
        by_place = {str(place): value for place, value in enumerate(question.names, 1)}
        if given in by_place:
            return answer_code(question, by_place[given])
    else:
        with suppress(ValueError):
            if question.allows(float(given)):
                return answer_code(question, float(given))
    raise RefusalError(422, "invalid", number=number)


def read_background(content: PoolContent, fields: Fields) -> dict[str, str]:
    answers = {}
    for number, (name, question) in enumerate(content.background.items(), 1):
        if given := " ".join(fields.get(f"q{number}", "").split()):
            if given not in question.choices and (question.choices or len(given) > MAX_SHORT_TEXT):
                raise RefusalError(422, "invalid", number=number)
            answers[name] = given
    return answers


def passes_check(content: PoolContent, fields: Fields) -> bool:
    """A question that is left open costs no try."""
    numbered = list(enumerate(content.comprehension, 1))
    for number, question in numbered:
        if fields.get(f"q{number}", "") not in map(str, range(len(question.choices))):
            raise RefusalError(422, "required", number=number)
    return all(one.choices[int(fields[f"q{number}"])] == one.answer for number, one in numbered)


def participant_id(crowd: Crowd, pools: Sequence[str], query: Fields) -> str | None:
    """None also for a placeholder that the panel did not fill in, or what could be a pseudonym."""
    names = [crowd.id_parameter] if crowd.id_parameter else ID_PARAMETERS
    given = next((query[name].strip() for name in names if name in query), "")
    pool, _, number = given.rpartition("-")
    is_pseudonym = pool in pools and re.fullmatch(r"[0-9a-f]{10}|\d\d", number)
    if not _ID.fullmatch(given) or given in _UNFILLED or is_pseudonym:
        return None
    return normalize_rater_id(given)


def is_outdated(content: PoolContent, step: str, fields: Fields) -> bool:
    return fields.get("version", content.versions[step]) != content.versions[step]


class ArrivalLimit:
    """Slows a flood of new ids, each of which would hold a batch. Addresses stay in memory."""

    def __init__(self) -> None:
        self._times: dict[object, deque[float]] = defaultdict(deque)

    def admits(self, pool: int, address: str, crowd: Crowd, now: float) -> bool:
        limits: dict[object, tuple[int, int]] = {pool: (MAX_ARRIVALS, 60)}
        with suppress(ValueError):
            # Behind a proxy that forwards no address, everyone comes from loopback.
            if not ip_address(address).is_loopback:
                limits[pool, address] = crowd.ids_per_address, 3600
        for key, (most, seconds) in limits.items():
            times = self._times[key]
            while times and times[0] <= now - seconds:
                times.popleft()
            if len(times) >= most:
                return False
        for key in limits:
            self._times[key].append(now)
        return True
