"""Retries the Hub's transient failures, and explains the others."""

from collections.abc import Callable
from json import JSONDecodeError
from typing import TypeVar

import httpx2
from huggingface_hub import constants, errors, get_token
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt

from venire._util.errors import InputError, StoppedError, VenireError
from venire._util.redaction import NO_PASSWORD, holds_secret, is_well_formed_key

MAX_ATTEMPTS = 5
FIRST_WAIT_SECONDS, MAX_WAIT_SECONDS = 0.5, 300
LOG_IN = "Run `hf auth login`, or set HF_TOKEN."

_UNREACHABLE = (httpx2.TransportError, errors.LocalEntryNotFoundError, errors.OfflineModeIsEnabled)
_TOKEN_REFUSALS = {401: "The Hub does not accept the token.", 403: "The token may not write here."}

Result = TypeVar("Result")


def on_hub(where: str, work: Callable[[], Result], *, writing: bool = False) -> Result:
    """Run idempotent work, and retry transient failures. `where` names the repository."""
    check_credentials()
    retrying = Retrying(
        retry=retry_if_exception(_is_transient),
        stop=stop_after_attempt(MAX_ATTEMPTS),
        wait=_wait,
        reraise=True,
    )
    try:
        return retrying(work)
    except JSONDecodeError:
        raise not_the_hub(where) from None
    except Exception as error:
        if cause := _hub_cause(error):
            raise _explained(cause, where, writing) from None
        raise


def check_credentials() -> None:
    """Refuse secrets that the client would leak: it logs addresses, and quotes a bad token."""
    if holds_secret(constants.ENDPOINT):
        raise InputError(NO_PASSWORD, "HF_ENDPOINT", f"Remove it. {LOG_IN}")
    if not is_well_formed_key(get_token() or ""):
        raise InputError("The Hub's token holds a character that no token has.", fix=LOG_IN)


def not_the_hub(where: str) -> StoppedError:
    fix = "Check HF_ENDPOINT, and that no proxy or sign-in page stands in the way."
    return StoppedError("What came back is not the Hub's reply.", where, fix)


def status_of(error: BaseException | None) -> int | None:
    answered = isinstance(error, errors.HfHubHTTPError | httpx2.HTTPStatusError)
    return error.response.status_code if answered else None  # type: ignore[union-attr]


def _hub_cause(error: BaseException | None) -> BaseException | None:
    """The client wraps some failures, as it does a dropped upload in a RuntimeError."""
    while error and not isinstance(error, VenireError):
        if status_of(error) or isinstance(error, (*_UNREACHABLE, errors.HFValidationError)):
            return error
        error = error.__cause__
    return None


def _is_transient(error: BaseException) -> bool:
    cause = _hub_cause(error)
    status = status_of(cause) or 0
    return status == 429 or status >= 500 or isinstance(cause, httpx2.TransportError)


def _wait(state: RetryCallState) -> float:
    assert state.outcome
    response = getattr(_hub_cause(state.outcome.exception()), "response", None)
    asked = response.headers.get("Retry-After", "") if response is not None else ""
    own = FIRST_WAIT_SECONDS * 2.0 ** (state.attempt_number - 1)
    return min(float(asked), MAX_WAIT_SECONDS) if asked.isdigit() else own


def _explained(error: BaseException, where: str, writing: bool) -> VenireError:
    status = status_of(error)
    if isinstance(error, errors.HFValidationError):
        return InputError(f"This cannot be a repository: {error}", where, "Write it like org/name.")
    if isinstance(error, errors.RevisionNotFoundError):
        fix = "See the repository's tags on the Hub."
        return InputError("There is no such version.", where, fix)
    if isinstance(error, errors.GatedRepoError):
        return InputError("This dataset is gated.", where, f"Ask for access on its page. {LOG_IN}")
    if writing and status in _TOKEN_REFUSALS:
        what = _TOKEN_REFUSALS[status]
        return InputError(what, where, f"Use a token with write access to this namespace. {LOG_IN}")
    if isinstance(error, errors.RepositoryNotFoundError) or status in (401, 403):
        fix = f"Check the name. If it is private: {LOG_IN}"
        return InputError("There is no such dataset, or it is private.", where, fix)
    if isinstance(error, errors.RemoteEntryNotFoundError):
        fix = "Check the name and version. `images: {hub: ...}` in a spec takes any image dataset."
        return InputError("This is no whole venire release: a file is missing.", where, fix)
    if status and status < 500 and status != 429:
        said = getattr(error, "server_message", None) or f"status {status}"
        return InputError(f"The Hub refused the request: {said}", where)
    fault = f"keeps answering with status {status}" if status else "cannot be reached"
    what = f"The Hub {fault}." + ("" if writing else " What is needed is not in the cache.")
    return StoppedError(what, where, "Run the same command again later: it resumes.")
