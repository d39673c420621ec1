"""Installs into a clean environment outside the checkout, and serves a scan from there."""

import shutil
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest

from testkit.harness import PASSWORD, ok
from testkit.photos import with_marker
from testkit.processes import Running

CHECKOUT = Path(__file__).parents[1]
UV = [sys.executable, "-m", "uv", "--quiet"]


def call(*command, cwd=None):
    return subprocess.run(
        list(map(str, command)), cwd=cwd, check=True, stdout=subprocess.PIPE
    ).stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """What a clone would hold if the work tree were committed now."""
    folder = tmp_path_factory.mktemp("repository")
    names = call(
        "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT
    )
    for name in names.decode().split("\0"):
        if (CHECKOUT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for step in (["init"], ["add", "."], [*identity, "commit", "-m", "Snapshot"]):
        call("git", *step, cwd=folder)
    return folder


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_weights_migrations_and_pages_travel_with_it(
    source, repository, tmp_path, clear_wound, monkeypatch
):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    package = f"git+{repository.as_uri()}"
    if source == "wheel":
        call(*UV, "build", "--out-dir", tmp_path, repository)  # by way of the source archive
        (package,) = tmp_path.glob("*.whl")
    python = tmp_path / "env/bin/python"
    call(*UV, "venv", "--python", sys.executable, tmp_path / "env")
    pinned = ["--constraint", CHECKOUT / "requirements/service.txt"]
    call(*UV, "pip", "install", "--python", python, *pinned, package)
    assert b"torch" not in call(*UV[:-1], "pip", "freeze", "--python", python)

    command = [python.with_name("solewatch")]
    with (
        Running({"data_dir": tmp_path / "data"}, "serve", "--port", 0, command=command) as server,
        httpx2.Client(base_url=server.url, timeout=90, follow_redirects=True) as client,
    ):
        login = {"username": "ada", "password": PASSWORD}
        profile = ok(
            client.post("/patients", json=login | {"email": "a@example.org", "name": "Ада"})
        )
        assert "text/html" in client.get("/").raise_for_status().headers["Content-Type"]
        token = ok(client.post("/auth/token", data=login))["access_token"]
        client.headers["Authorization"] = f"Bearer {token}"
        scan = ok(client.post("/scans?wait=60", files={"image": with_marker(clear_wound[0])}))
        assert scan["analysis"]["area_cm2"] > 0
        assert client.get(f"/patients/{profile['id']}/report.pdf").content.startswith(b"%PDF")
