"""Drives the pages in this process, as a browser with no scripts would."""

import uuid
from contextlib import contextmanager

from bs4 import BeautifulSoup
from fastapi.testclient import TestClient
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from solewatch.core.db import added, now
from solewatch.records.accounts import tokens
from solewatch.records.accounts.tables import Login
from testkit.harness import PHOTO, unique


def login_cookie(person):
    """Skips the password, which is slow to hash."""
    runtime = person.site.runtime
    with runtime.transaction() as tx:
        login = added(tx.db, Login(user_id=uuid.UUID(person.user_id)))
    return tokens.sign(runtime.keyring, "browser", login.id, now())


@contextmanager
def full_disk(monkeypatch):
    """The database can be read, and keeps nothing."""

    def refuse(_):
        raise OperationalError("COMMIT", None, OSError("database or disk is full"))

    with monkeypatch.context() as patched:
        patched.setattr(Session, "commit", refuse)
        yield


def decide_latest(clinician, patient, accept):
    latest = clinician.read(f"{patient.path}/corrections")[0]
    clinician.submit(f"/corrections/{latest['id']}/decision", accept=accept)


class Tab(TestClient):
    def __init__(self, site, person=None, scheme="http"):
        super().__init__(site.app, f"{scheme}://clinic.test", client=(unique("address"), 1))
        if person:
            self.cookies.set("solewatch_login", login_cookie(person), "clinic.test")

    def open(self, address, status=200):
        return Shown(self, self.get(address)).expect(status)

    def token(self, address="/app/account"):
        return self.open(address).html.select_one("[name=csrf]")["value"]

    def upload(self, patient, photo=PHOTO, key=None, **fields):
        """As static/upload.js does."""
        headers = {"X-CSRF-Token": self.token(), "Idempotency-Key": key or unique("key")}
        files = {"image": ("photo", photo)}
        return self.post(f"/app{patient.path}/scan", data=fields, files=files, headers=headers)


def tab_of(person):
    return Tab(person.site, person)


class Shown:
    def __init__(self, tab, response):
        self.tab, self.response = tab, response
        self.html = BeautifulSoup(response.text, "html.parser")
        self.path = response.url.path

    def __contains__(self, words):
        return words in self.text()

    def __repr__(self):
        return f"<{self.response.status_code} {self.path}: {self.text()[:1500]}>"

    def text(self, selector="body"):
        return " ".join(" ".join(it.get_text(" ") for it in self.html.select(selector)).split())

    def expect(self, status):
        assert self.response.status_code == status, self
        return self

    def values(self, action):
        """What the first form whose action ends so would send, left as it is."""
        form = self._form(action)
        values = {it["name"]: it.text.removeprefix("\n") for it in form.select("textarea")}
        for box in form.select("select[name]"):
            chosen = box.select_one("option[selected]") or box.select_one("option")
            values[box["name"]] = chosen["value"]
        for box in form.select("input[name]"):
            if box["type"] not in ("radio", "checkbox") or box.has_attr("checked"):
                values[box["name"]] = box.get("value", "")
        return values

    def send(self, action, expect=200, /, **typed):
        form = self._form(action)
        assert typed.keys() <= {it["name"] for it in form.select("[name]")}, "no such field"
        response = self.tab.post(form["action"], data=self.values(action) | typed)
        return Shown(self.tab, response).expect(expect)

    def _form(self, action):
        form = self.html.select_one(f'form[action$="{action}"]')
        assert form, self
        return form
