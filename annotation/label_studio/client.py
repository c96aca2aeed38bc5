"""A connection to Label Studio, whose failures come out as venire's errors."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from json import JSONDecodeError
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from venire._util.errors import InputError, StoppedError, VenireError
from venire._util.extras import require_extra
from venire._util.redaction import is_well_formed_key, redact_text
from venire.annotation.addresses import checked_url
from venire.annotation.label_studio.local_server import (
    ServerAddress,
    is_serving,
    local_address,
)
from venire.workspace.pseudonyms import normalize_rater_id
from venire.workspace.records.annotation import SERVER_URL
from venire.workspace.store import Workspace

if TYPE_CHECKING:
    import httpx

KEY_VARIABLE = "LABEL_STUDIO_API_KEY"

_REPLY_SECONDS = 900  # the export of a large project takes minutes
_AGAIN = "Nothing is lost. Run the command again when the server is back."
_WRONG_PLACE = "Check that this is Label Studio's address, with no login page in front of its API."


class LabelStudioClient:
    """The SDK, and plain requests with its credentials where raw bytes are needed."""

    def __init__(self, address: ServerAddress, http: httpx.Client) -> None:
        from label_studio_sdk import LabelStudio

        self.address = address
        # An import that is sent twice makes every task twice, so nothing is retried.
        self.sdk: Any = LabelStudio(  # type: ignore[no-untyped-call]
            base_url=address.url + "/", api_key=address.token, httpx_client=http, max_retries=0
        )

    def send(self, method: str, path: str, **options: Any) -> httpx.Response:
        transport = self.sdk._client_wrapper.httpx_client
        reply: httpx.Response = transport.request(path, method=method, **options)
        return reply

    def request(self, method: str, path: str, **options: Any) -> httpx.Response:
        return self.send(method, path, **options).raise_for_status()

    def check_server(self) -> None:
        """Refuse any other server first: the SDK's errors would quote its replies and the token."""
        with suppress(ValidationError):
            user = self.request("GET", "api/current-user/whoami").json()
            if isinstance(user, dict) and "email" in user:
                return
        raise StoppedError("This server is no Label Studio.", self.address.url, _WRONG_PLACE)

    def projects(self) -> list[Any]:
        """Oldest first."""
        fields = "id,created_at,description,expert_instruction"
        listed = self.sdk.projects.list(page_size=100, ordering="id", include=fields)
        return sorted(listed, key=lambda project: project.id)

    def export(self, project: int) -> bytes:
        query = {"exportType": "JSON", "download_all_tasks": "true", "download_resources": "false"}
        return self.request("GET", f"api/projects/{project}/export", params=query).content

    def rater_url(self, project: int) -> str:
        """Straight into the stream of blank forms, past the table that shows others' answers."""
        return f"{self.address.public_url}/projects/{project}/data?labeling=1"

    def emails(self) -> dict[int, str]:
        return {user.id: str(user.email) for user in self.sdk.users.list()}

    def admin(self) -> str:
        return normalize_rater_id(str(self.sdk.users.whoami().email))


@contextmanager
def connect(workspace: Workspace, url: str | None) -> Iterator[LabelStudioClient]:
    """To `url`, or else to the server of the last push, or else to the one that `serve` runs."""
    require_extra("label-studio", "label_studio_sdk")
    import httpx
    from label_studio_sdk.core.api_error import ApiError

    address = _address(workspace, url)
    local = address.image_folder is not None
    try:
        with httpx.Client(
            timeout=httpx.Timeout(_REPLY_SECONDS, connect=15), trust_env=not local
        ) as http:
            client = LabelStudioClient(address, http)
            client.check_server()
            yield client
    except httpx.TransportError as error:
        what = f"Label Studio cannot be reached ({type(error).__name__})."
        raise StoppedError(what, address.url, _AGAIN) from None
    except httpx.HTTPStatusError as error:
        raise _http_error(address, error.response.status_code, error.response.text) from None
    except ApiError as error:
        raise _http_error(address, error.status_code or 500, str(error.body)) from None
    except JSONDecodeError:
        raise StoppedError("The server's reply is not JSON.", address.url, _WRONG_PLACE) from None


def _address(workspace: Workspace, url: str | None) -> ServerAddress:
    local = local_address(workspace.root)
    url = checked_url(url, "--url") if url else workspace.single(SERVER_URL)
    if local and url in (None, local.url, local.public_url):
        if is_serving(workspace.root):
            return local
        if url is None or not os.environ.get(KEY_VARIABLE):
            fix = f"Start it in another terminal: venire annotate serve {workspace.root.parent}"
            raise StoppedError("This study's Label Studio is not running.", local.url, fix)
    if url is None:
        raise InputError(
            "There is no Label Studio for this study yet.",
            fix=f"Start one in another terminal: venire annotate serve {workspace.root.parent}"
            f"\n       Or name your own with --url, and set {KEY_VARIABLE}."
            "\n       To put this round or pool on the rating site instead, use `annotate host`.",
        )
    token = os.environ.get(KEY_VARIABLE, "").strip()
    if not token or not is_well_formed_key(token):
        fix = "Set it to a token from that server's Account & Settings page. Either kind works."
        raise InputError(f"{KEY_VARIABLE} holds no token.", url, fix)
    return ServerAddress(url, token, url)


def _http_error(address: ServerAddress, status: int, body: str) -> VenireError:
    if status in (401, 403):
        return InputError(
            f"Label Studio refuses the token ({status}).",
            address.url,
            f"Set {KEY_VARIABLE} to a personal access token that has not expired. A legacy token "
            "works only where the organisation has enabled those.",
        )
    if 300 <= status < 400:
        fix = "Pass the address at which the server ends up, often with https."
        return InputError(f"The server redirects ({status}).", address.url, fix)
    said = " ".join(redact_text(body, address.token).split())[:300]
    detail = "" if said.startswith("<") or not said else f": {said}"
    fix = _AGAIN if status >= 500 else "Check the address and the server's log, then try again."
    return StoppedError(f"Label Studio answered {status}{detail}", address.url, fix)
