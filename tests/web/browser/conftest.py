"""Real Chromium against a real server, on the embedded stack."""

import shutil
import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from solewatch.core.settings import Settings
from solewatch.operations.install import open_runtime
from solewatch.server import listener as server
from testkit.harness import Site
from testkit.needs import need
from testkit.processes import wait_for
from testkit.tabs import login_cookie

AXE = Path(__file__).parents[1] / "node_modules" / "axe-core" / "axe.min.js"
PATIENCE_MS = 90_000


@pytest.fixture(scope="module")
def chromium():
    """Not for the whole session: Playwright keeps an event loop running in the tests' thread."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    need(program, "Chromium on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="session")
def audit():
    """Gives a page's serious accessibility faults, and says if it scrolls sideways."""
    need(AXE.exists(), "axe-core: run `npm install --prefix tests/web`")
    source = AXE.read_text()

    def faults_of(page):
        page.evaluate(f"() => {{ {source} }}")
        found = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
        faults = [
            (it["id"], node["html"][:120])
            for it in found
            for node in it["nodes"]
            if it["impact"] in ("serious", "critical")
        ]
        too_wide = "document.documentElement.scrollWidth > document.documentElement.clientWidth"
        return faults + ["scrolls sideways"] * page.evaluate(too_wide)

    return faults_of


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Served with no worker, so that a test says what each photo shows."""
    folder = tmp_path_factory.mktemp("served")
    settings = Settings(_env_file=None, data_dir=folder, clinic_phone="555 0100")
    with open_runtime(settings) as runtime:
        site, listener = Site(runtime), server.listen(settings, "127.0.0.1", 0, None)
        site.url, serving = listener.url, server.create_server(runtime, listener)
        serving.config.timeout_graceful_shutdown = 1  # a result page may still be waiting
        thread = threading.Thread(target=serving.run, args=[[listener.socket]])
        thread.start()
        try:
            wait_for(lambda: serving.started)
            yield site
        finally:
            serving.should_exit = True
            thread.join()


@pytest.fixture
def window(chromium):
    """Opens one. The test fails if a script throws, or the content policy blocks anything."""
    contexts, faults = [], []

    def open_window(person=None, url=None, size=(1280, 800), **options):
        url = url or person.site.url
        viewport = dict(zip(("width", "height"), size, strict=True))
        contexts.append(context := chromium.new_context(base_url=url, viewport=viewport, **options))
        context.set_default_timeout(PATIENCE_MS)
        if person:
            cookie = {"name": "solewatch_login", "value": login_cookie(person), "url": url}
            context.add_cookies([cookie])
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda it: "Content Security Policy" in it.text and faults.append(it))
        return page

    yield open_window
    for context in contexts:
        context.close()
    assert not faults
