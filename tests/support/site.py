"""A rater who uses the rating site as a browser without scripts would."""

import html
import re

import httpx2


class SiteRater:
    """`page` is the last reply, after any redirects."""

    def __init__(self, link, **options):
        self.http = httpx2.Client(follow_redirects=True, trust_env=False, timeout=30, **options)
        self.link = link
        self.open()

    def open(self, url=None):
        self.page = self.http.get(url or self.link)
        return self

    def send(self, **fields):
        hidden = re.findall(r'type="hidden" name="(\w+)" value="(\w*)"', self.page.text)
        self.page = self.http.post(self.page.url, data=dict(hidden) | fields)
        return self

    def start(self):
        """Consent, and pass the instructions."""
        return self.send(consent="yes").send(tries=0)

    @property
    def text(self):
        body = self.page.text.partition("<body>")[2]
        return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", body)).split())

    @property
    def task(self):
        """The id of the one on the page, if any."""
        return self.page.url.path.rpartition("/")[2] if 'id="answers"' in self.page.text else None

    def image(self, part=0):
        return self.http.get(f"{self.page.url}/{part}").content

    def rate(self, most=None, **fields):
        """Give these answers until the end, or to so many tasks. Returns their ids."""
        tasks = []
        while self.task and len(tasks) != most:
            tasks.append(self.task)
            assert self.send(**fields).page.status_code == 200, self.text
        return tasks


def links_of(site):
    """By member, or by a crowd's pool."""
    return {link.rater or link.pool: link.url for link in site.pushed.links}
