"""A real Label Studio for tests, and the people who use it."""

import json
import os
import shutil
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest

from tests.support.cli import start_cli
from tests.support.fake_servers.loopback import free_port

PASSWORD = "a long test password"


class ServeProcess:
    """`venire annotate serve`, as a user runs it."""

    def __init__(self, study):
        self.study, self.port, self.process = study, free_port(), None

    def start(self):
        self.process = start_cli("annotate", "serve", self.study, "--port", self.port, "--json")
        lines = []
        for line in self.process.stdout:
            lines.append(line)
            if line.startswith("}"):
                break
        self.served = json.loads("".join(lines))
        assert "error" not in self.served, self.served
        self.url = self.served["url"]
        self.token = json.loads(Path(self.served["login"]).read_bytes())["token"]

    def stop(self):
        """Killed, not asked: the server must end with the command in any case."""
        if self.process:
            self.process.kill()
            self.process.communicate()
            self.process = None

    def admin(self, method, path, **options):
        headers = {"Authorization": f"Token {self.token}"}
        reply = httpx.request(
            method, self.url + path, headers=headers, trust_env=False, timeout=120, **options
        )
        return reply.raise_for_status().json() if reply.content else reply.raise_for_status()

    def tasks(self, link):
        query = "exportType=JSON&download_all_tasks=true"
        tasks = self.admin("GET", f"/api/projects/{project_of(link)}/export?{query}")
        return sorted(tasks, key=lambda task: task["id"])


def project_of(link):
    return int(urlsplit(link).path.split("/")[2])


class RaterAccount:
    """Someone who has signed up by the invite link, and does what the page would do."""

    def __init__(self, invite, email):
        self.email = email
        parts = urlsplit(invite)
        self.http = httpx.Client(
            base_url=f"{parts.scheme}://{parts.netloc}", trust_env=False, timeout=120
        )
        self.http.get(invite)
        form = {"email": email, "password": PASSWORD}
        form["csrfmiddlewaretoken"] = self.http.cookies["csrftoken"]
        assert self.http.post(invite, data=form).status_code == 302

    def call(self, method, path, **options):
        headers = {"X-CSRFToken": self.http.cookies["csrftoken"]}
        return self.http.request(method, path, headers=headers, **options).raise_for_status()

    def next_task(self, link):
        reply = self.http.get(f"/api/projects/{project_of(link)}/next")
        return None if reply.status_code == 404 else reply.raise_for_status().json()

    def rate(self, task, answers, **fields):
        body = {"result": result_of(answers), "lead_time": 9.0, **fields}
        return self.call("POST", f"/api/tasks/{task['id']}/annotations/", json=body).json()

    def edit(self, annotation, answers):
        self.call(
            "PATCH", f"/api/annotations/{annotation['id']}/", json={"result": result_of(answers)}
        )


def result_of(answers):
    return [
        {"from_name": name, "to_name": "_image", "type": "choices", "value": {"choices": [str(a)]}}
        for name, a in answers.items()
    ]


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    path = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if path is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not on PATH")
    with sync_playwright() as playwright:
        # No name resolves, so not even the browser's own services reach past loopback.
        rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(
            executable_path=path, args=[rules, "--no-proxy-server"]
        )
        try:
            yield browser
        finally:
            browser.close()


def open_page(browser, email, link, size=(1366, 768)):
    """Follow a rater's link and log in, as they would."""
    page = browser.new_context(viewport={"width": size[0], "height": size[1]}).new_page()
    page.set_default_timeout(90_000)
    page.route(
        lambda url: urlsplit(url).hostname != "127.0.0.1" or "heidi-tips" in url,
        lambda route: route.abort(),
    )
    page.goto(link)
    page.fill("#email", email)
    page.fill("#password", PASSWORD)
    page.click("button[type=submit]")
    return page
