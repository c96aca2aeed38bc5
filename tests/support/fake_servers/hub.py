"""A loopback server that speaks the Hugging Face Hub's wire format, and misbehaves on request."""

import base64
import hashlib
import json
import re
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from urllib.parse import parse_qs, unquote, urlsplit

import datasets
import pytest
import yaml
from huggingface_hub import HfFileSystem, constants, hf_api

from tests.support.fake_servers.loopback import LoopbackServer, QuietHandler

WRITE_TOKEN, READ_TOKEN = "hf_write_4f9a1c", "hf_read_77e0b2"


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def blob_id(data):
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data)).hexdigest()


def is_large(path):
    return path.endswith((".parquet", ".jpg", ".png"))


class HubRefusal(Exception):
    def __init__(self, status, code=""):
        self.status, self.code = status, code


@dataclass
class FakeRepo:
    private: bool = False
    gated: object = False
    commits: dict = field(default_factory=dict)  # files by commit, oldest first
    tags: dict = field(default_factory=dict)

    @property
    def head(self):
        return next(reversed(self.commits))

    def commit(self, files):
        oid = blob_id(repr((list(self.commits), sorted(files))).encode())
        self.commits[oid] = files
        return oid

    def resolve(self, revision):
        oid = self.head if revision in (None, "main") else self.tags.get(revision, revision)
        if oid not in self.commits:
            raise HubRefusal(404, "RevisionNotFound")
        return oid

    def files(self, revision=None):
        return self.commits[self.resolve(revision)]


class FakeHub:
    """`fault(number, request)` may return a status, "drop" (before acting) or "lose" (after)."""

    def __init__(self):
        self.repos, self.stored, self.requests = {}, {}, []
        self.fault = lambda number, request: None
        self.url = None

    def add(self, name, files):
        self.repos[name] = repo = FakeRepo()
        repo.commit(files)
        return repo

    def answer(self, method, path, query, body, token):
        if path == "/api/validate-yaml":
            yaml.safe_load(json.loads(body)["content"].split("---\n")[1])
            return {}
        if path.startswith("/upload/"):
            assert sha256(body) == path[8:]
            self.stored[path[8:]] = body
            return {}
        reading = method in ("GET", "HEAD") or "/paths-info/" in path
        if not reading and token != WRITE_TOKEN:
            raise HubRefusal(403 if token == READ_TOKEN else 401)
        if path == "/api/repos/create":
            return self.create(json.loads(body))
        route = re.fullmatch(
            r"(?:/api)?/datasets/([^/]+/[^/]+?)(?:\.git)?(?:/([^/]+)(?:/([^/]+)(?:/(.*))?)?)?", path
        )
        name, action, revision, rest = (
            (part and unquote(part) for part in route.groups()) if route else [None] * 4
        )
        repo = self.repos.get(name)
        if repo is None or (repo.private and token not in (WRITE_TOKEN, READ_TOKEN)):
            raise HubRefusal(404, "RepoNotFound")
        if reading:
            return self.read(name, repo, action, revision, rest, query, body)
        return self.write(repo, action, revision, body)

    def create(self, fields):
        name = f"{fields['organization']}/{fields['name']}"
        reply = {"url": f"{self.url}/datasets/{name}"}
        if name in self.repos:
            return 409, {}, json.dumps(reply).encode()
        self.add(name, {".gitattributes": b"*.parquet filter=lfs\n"})
        self.repos[name].private = fields.get("visibility") == "private"
        return reply

    def read(self, name, repo, action, revision, rest, query, body):
        if action == "refs":
            tags = [
                {"name": t, "ref": f"refs/tags/{t}", "targetCommit": c}
                for t, c in repo.tags.items()
            ]
            return {"branches": [], "converts": [], "tags": tags}
        files, commit = repo.files(revision), repo.resolve(revision)
        if action in (None, "revision"):
            siblings = [{"rfilename": path} for path in files]
            return {
                "id": name,
                "sha": commit,
                "private": repo.private,
                "gated": repo.gated,
                "siblings": siblings,
            }
        folders = {path[: slash.start()] for path in files for slash in re.finditer("/", path)}
        entries = [{"type": "directory", "path": path, "oid": commit} for path in sorted(folders)]
        entries += [entry_of(path, data) for path, data in files.items()]
        if action == "paths-info":
            return [entry for entry in entries if entry["path"] in parse_qs(body.decode())["paths"]]
        if action == "tree" and (not rest or rest in folders):
            deep = query.get("recursive", [""])[0].lower() == "true"
            pattern = (re.escape(f"{rest}/") if rest else "") + (".+" if deep else "[^/]+")
            return [entry for entry in entries if re.fullmatch(pattern, entry["path"])]
        if action == "resolve" and rest in files:
            etag = (sha256 if is_large(rest) else blob_id)(files[rest])
            return 200, {"X-Repo-Commit": commit, "ETag": f'"{etag}"'}, files[rest]
        raise HubRefusal(404, "EntryNotFound")

    def write(self, repo, action, revision, body):
        if action == "commit":
            return self.commit(repo, [json.loads(line) for line in body.splitlines()])
        fields = json.loads(body)
        if action == "settings":
            repo.gated = fields.get("gated", repo.gated)
            repo.private = fields.get("visibility", "private" * repo.private) == "private"
            return {}
        if action == "tag":
            if fields["tag"] in repo.tags:
                raise HubRefusal(409)
            repo.tags[fields["tag"]] = repo.resolve(revision)
            return {}
        if action == "preupload":
            return {"files": [upload_mode(file["path"], repo.files()) for file in fields["files"]]}
        upload = lambda oid: {"actions": {"upload": {"href": f"{self.url}/upload/{oid}"}}}  # noqa: E731
        return {
            "objects": [
                one | ({} if one["oid"] in self.stored else upload(one["oid"]))
                for one in fields["objects"]
            ]
        }

    def commit(self, repo, lines):
        if lines[0]["value"]["parentCommit"] != repo.head:
            raise HubRefusal(412)
        files = dict(repo.files())
        for kind, value in ((line["key"], line["value"]) for line in lines[1:]):
            if kind == "deletedFile":
                del files[value["path"]]
            else:
                large = kind == "lfsFile"
                files[value["path"]] = (
                    self.stored[value["oid"]] if large else base64.b64decode(value["content"])
                )
        oid = repo.commit(files)
        name = next(name for name, known in self.repos.items() if known is repo)
        return {"commitOid": oid, "commitUrl": f"{self.url}/datasets/{name}/commit/{oid}"}


def entry_of(path, data):
    lfs = {"lfs": {"oid": sha256(data), "size": len(data), "pointerSize": 130}}
    return {"type": "file", "path": path, "size": len(data), "oid": blob_id(data)} | (
        lfs if is_large(path) else {}
    )


def upload_mode(path, files):
    oid = (sha256 if is_large(path) else blob_id)(files[path]) if path in files else None
    return {
        "path": path,
        "uploadMode": "lfs" if is_large(path) else "regular",
        "shouldIgnore": False,
        "oid": oid,
    }


class _HubHandler(QuietHandler):
    def respond(self):
        hub, url = self.server.hub, urlsplit(self.path)
        body = self.read_body()
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        with self.server.lock:
            hub.requests.append(f"{self.command} {url.path}")
            fault = hub.fault(len(hub.requests) - 1, hub.requests[-1])
            if fault == "drop":
                return
            try:
                if isinstance(fault, int):
                    raise HubRefusal(fault)
                reply = hub.answer(self.command, url.path, parse_qs(url.query), body, token)
            except HubRefusal as refusal:
                headers = {"X-Error-Code": refusal.code, "Retry-After": "0"}
                reply = refusal.status, headers, b'{"error": "Refused."}'
        if fault != "lose":
            self.reply(
                *(reply if isinstance(reply, tuple) else (200, {}, json.dumps(reply).encode()))
            )

    def reply(self, status, headers, data):
        if status == 200 and (
            span := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))
        ):
            start, end = int(span[1]), min(int(span[2] or len(data)), len(data) - 1)
            headers = headers | {"Content-Range": f"bytes {start}-{end}/{len(data)}"}
            status, data = 206, data[start : end + 1]
        self.send(status, data, headers)

    do_GET = do_HEAD = do_POST = do_PUT = respond


@contextmanager
def hub_server(cache):
    """Point this process's real clients at a fresh fake Hub, with their caches in `cache`."""
    server = LoopbackServer(_HubHandler)
    server.hub, server.lock = FakeHub(), threading.Lock()
    url = server.hub.url = server.url
    # The clients read these from the environment once, on import.
    resolve = url + "/{repo_id}/resolve/{revision}/{filename}"
    settings = [
        (constants, "ENDPOINT", url),
        (constants, "HUGGINGFACE_CO_URL_TEMPLATE", resolve),
        (constants, "HF_HUB_CACHE", str(cache / "hub")),
        (constants, "HF_TOKEN_PATH", str(cache / "token")),
        (constants, "HF_HUB_DISABLE_XET", True),
        (constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", False),
        (hf_api.api, "endpoint", url),
        (datasets.config, "HF_ENDPOINT", url),
        (
            datasets.config,
            "HUB_DATASETS_URL",
            url + "/datasets/{repo_id}/resolve/{revision}/{path}",
        ),
        (datasets.config, "HF_DATASETS_CACHE", cache / "datasets"),
        (datasets.config, "USE_PARQUET_EXPORT", False),
    ]
    with server.running(), pytest.MonkeyPatch.context() as patch:
        for owner, name, value in settings:
            patch.setattr(owner, name, value)
        patch.setenv("HF_TOKEN", WRITE_TOKEN)
        patch.setattr("venire.providers.hub.failures.FIRST_WAIT_SECONDS", 0)
        patch.setattr("huggingface_hub.utils._http.time", NoWaiting())
        HfFileSystem.clear_instance_cache()
        try:
            yield server.hub
        finally:
            HfFileSystem.clear_instance_cache()


class NoWaiting:
    """The `time` module for the client's own retries, which would otherwise take minutes."""

    def sleep(self, seconds):
        pass

    def __getattr__(self, name):
        return getattr(time, name)
