"""The site's routes. Requests use the database one at a time, so that no two can race."""

import logging
import sqlite3
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from venire._util.errors import CheckError
from venire._util.images import mime_type
from venire.annotation.web.content import PoolContent
from venire.annotation.web.database import Database, Row, transaction
from venire.annotation.web.leases import has_room
from venire.annotation.web.pages import ending_page, render, task_page
from venire.annotation.web.raters import Rater, add_rater, may_join, pool_content
from venire.annotation.web.submissions import (
    SKIP_REASONS,
    ArrivalLimit,
    Fields,
    RefusalError,
    is_outdated,
    participant_id,
    passes_check,
    read_answers,
    read_background,
    read_fields,
)
from venire.workspace.store import read_stored

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'",
    "Referrer-Policy": "no-referrer",  # a link is a rater's key
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
}
_STEPS = ("consent", "background", "instructions")

# With the fields of a POST, or None. It returns a page, or where to go next.
_View = Callable[[Request, Fields | None], Response | str]


def create_app(db: Database, workspace: Path) -> Starlette:
    site, both = _Site(db, workspace), ["GET", "POST"]
    return Starlette(
        routes=[
            Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
            Route("/join/{token}/start", site.endpoint(site.join), methods=both),
            Route("/r/{token}/{page}", site.endpoint(site.page), methods=both),
            Route("/r/{token}/{page}/{part:int}", site.endpoint(site.image)),
        ],
        exception_handlers={404: lambda *_: site.refusal(RefusalError(404, "unknown_link"))},
    )


class _Site:
    def __init__(self, db: Database, workspace: Path) -> None:
        self._db, self._workspace, self._arrivals = db, workspace, ArrivalLimit()
        self._on_screen: dict[int, tuple[str, float]] = {}  # by rater, their task and since when

    def endpoint(self, view: _View) -> Callable[[Request], Awaitable[Response]]:
        async def respond(request: Request) -> Response:
            if request.method == "HEAD":  # a link's preview, which must renew no lease
                return Response()
            request.state.content = None  # until the link is known
            try:
                fields = await read_fields(request.stream()) if request.method == "POST" else None
                response = view(request, fields)
            except RefusalError as refusal:
                response = self.refusal(refusal, request.state.content)
            except ClientDisconnect:
                return Response(status_code=400)
            except (sqlite3.OperationalError, CheckError) as error:  # such as a full disk
                logging.getLogger("venire").error("The site could not serve a rater: %s", error)
                response = self.refusal(RefusalError(503, "not_saved"), request.state.content)
            if isinstance(response, str):
                # The page's script keeps the form until it knows that the answer is stored.
                scripted = "X-Scripted" in request.headers
                response = (
                    Response(headers={"X-Next": response})
                    if scripted
                    else RedirectResponse(response, 303)
                )
            response.headers.setdefault("Cache-Control", "no-store")
            return response

        return respond

    def refusal(self, refusal: RefusalError, content: PoolContent | None = None) -> Response:
        """Without a valid link the reader's language is unknown, so it is said in each."""
        pools = (pool_content(one) for (one,) in self._db.execute("SELECT content FROM pools"))
        contents = [content] if content else list({one.language: one for one in pools}.values())
        return render(
            "refusal.html", contents[0], refusal.status, refusal=refusal, contents=contents
        )

    def join(self, request: Request, fields: Fields | None) -> Response | str:
        """Nothing is stored of a crowd's rater until they consent."""
        db, now = self._db, time.time()
        pool = db.execute(
            "SELECT * FROM pools WHERE token = ?", (request.path_params["token"],)
        ).fetchone()
        if not pool:
            raise RefusalError(404, "unknown_link")
        content = request.state.content = pool_content(pool["content"])
        if not content.crowd:
            raise RefusalError(403, "closed")
        if not (name := participant_id(content.crowd, content.pools, request.query_params)):
            raise RefusalError(400, "no_id")
        query = "SELECT token FROM raters WHERE pool = ? AND name = ? AND NOT slot"
        if known := db.execute(query, (pool["id"], name)).fetchone():
            return f"../../r/{known['token']}/start"
        if not may_join(db, pool, name):
            raise RefusalError(403, "taken_part")
        if fields is not None and fields.get("consent") != "yes":
            return ending_page(content, "declined", name)
        if not has_room(db, pool["id"], now):
            raise RefusalError(409, "full")
        if fields is None:
            return render("consent.html", content)
        if is_outdated(content, "consent", fields):
            return f"start?{request.url.query}"
        address = request.client.host if request.client else ""
        if not self._arrivals.admits(pool["id"], address, content.crowd, now):
            raise RefusalError(429, "busy")
        return f"../../r/{self._admit(pool, name, now)}/start"

    def _admit(self, pool: Row, name: str, now: float) -> str:
        with transaction(self._db):
            token = add_rater(self._db, pool["id"], name)
            rater = Rater.find(self._db, token, now)
            assert rater
            rater.give_consent()
            if not rater.renew_lease():
                raise RefusalError(409, "full")
        return token

    def page(self, request: Request, fields: Fields | None) -> Response | str:
        page = request.path_params["page"]
        if fields is None:
            return self._show(self._with_lease(request), page)
        if page == "consent" and fields.get("consent") != "yes":
            rater = self._rater(request)
            return (
                ending_page(rater.content, "declined", rater.row["name"])
                if rater.stage == page
                else "start"
            )
        if page in _STEPS:
            self._with_lease(request)
        with transaction(self._db):
            rater = self._rater(request)
            if page in _STEPS:
                _take_step(rater, page, fields)
            else:
                self._save(rater, page, fields)
        return _next_page(self._rater(request))

    def image(self, request: Request, _: Fields | None) -> Response:
        rater, part = self._rater(request), request.path_params["part"]
        task = rater.task(request.path_params["page"]) if rater.row["instructed"] else None
        found = task.content.parts[part : part + 1] if task else ()
        if not (found and found[0].image):
            raise RefusalError(404, "unknown_link")
        # Sent as bytes: a file's name or time would tell which images were made together.
        data = read_stored(self._workspace, found[0].image)
        return Response(
            data, headers={"Cache-Control": "private, max-age=3600"}, media_type=mime_type(data)
        )

    def _rater(self, request: Request) -> Rater:
        if not (rater := Rater.find(self._db, request.path_params["token"], time.time())):
            raise RefusalError(404, "unknown_link")
        request.state.content = rater.content
        if rater.row["closed"]:
            raise RefusalError(403, "closed")
        return rater

    def _with_lease(self, request: Request) -> Rater:
        if (rater := self._rater(request)).stage != "expired":
            return rater
        with transaction(self._db):
            if not rater.renew_lease():
                raise RefusalError(409, "expired")
        return self._rater(request)

    def _show(self, rater: Rater, page: str) -> Response | str:
        content, stage = rater.content, rater.stage
        if page in _STEPS and (
            page == stage or (page == "instructions" and rater.row["instructed"])
        ):
            return render(f"{page}.html", content, rater=rater.row, total=rater.place().total)
        if page == "end" and stage == "finished":
            return ending_page(content, "done", rater.row["name"], rater.place().previous)
        if page == "end" and stage == "screened out":
            return ending_page(content, "screened_out", rater.row["name"])
        if page in (*_STEPS, "start", "end"):
            return _next_page(rater)
        if not (task := rater.task(page)):
            raise RefusalError(404, "unknown_link")
        if task.state == "withdrawn" or not rater.row["instructed"]:
            return _next_page(rater)
        if task.state == "open" and self._on_screen.get(rater.row["id"], ("",))[0] != task.id:
            self._on_screen[rater.row["id"]] = task.id, rater.now
        return task_page(rater, task)

    def _save(self, rater: Rater, page: str, fields: Fields) -> None:
        if not (rater.row["instructed"] and (task := rater.task(page))):
            raise RefusalError(404, "unknown_link")
        if "skip" in fields:
            if fields["skip"] not in SKIP_REASONS:
                raise RefusalError(422, "skip_reason")
            rater.skip(task, fields["skip"])
        else:
            shown, since = self._on_screen.get(rater.row["id"], ("", 0))
            seconds = round(max(rater.now - since, 0), 2) if shown == task.id else None
            rater.answer(task, read_answers(task.form, fields), seconds)


def _take_step(rater: Rater, step: str, fields: Fields) -> None:
    """A form that comes twice changes nothing, and so costs no second try."""
    if step != rater.stage or is_outdated(rater.content, step, fields):
        return
    if step == "consent":
        rater.give_consent()
    elif step == "background":
        rater.give_background(read_background(rater.content, fields))
    elif fields.get("tries") == str(rater.row["tries"]):
        rater.take_check(passes_check(rater.content, fields))


def _next_page(rater: Rater) -> str:
    if (stage := rater.stage) == "rating":
        return rater.open_tasks(1)[0]
    return stage if stage in _STEPS else "start" if stage == "expired" else "end"
