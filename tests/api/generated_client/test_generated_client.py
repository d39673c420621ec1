"""A client generated as docs/mobile.md says does that page's flow against a real server."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from testkit.needs import need
from testkit.photos import with_marker
from testkit.processes import Running

HERE = Path(__file__).parent
GUIDE = (HERE.parents[2] / "docs/mobile.md").read_text()


@pytest.fixture
def generator_folder():
    """It has an environment of its own, since it needs an older Typer than ours."""
    found = shutil.which("openapi-python-client")
    need(found, "the client generator: run `uv tool install openapi-python-client`")
    return Path(found).resolve().parent


def test_it_is_generated_without_a_warning_and_does_the_flow(
    generator_folder, clear_wound, tmp_path
):
    def run(*command):
        environment = os.environ | {"PATH": str(generator_folder), "PYTHONPATH": str(tmp_path)}
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)
        assert done.returncode == 0, (done.stdout + done.stderr).decode()

    (config,) = re.findall(r"```yaml\n(.*?)```", GUIDE, re.S)
    (generate,) = re.findall(r"^openapi-python-client .*", GUIDE, re.M)
    (tmp_path / "client.yaml").write_text(config)
    (tmp_path / "foot.jpg").write_bytes(with_marker(clear_wound[0]))
    with Running({"data_dir": tmp_path / "data"}, "serve", "--port", 0) as server:
        run(*shlex.split(generate.replace("$URL", server.url)), "--fail-on-warning")
        run("python", HERE / "app.py", server.url, "foot.jpg")
