"""Runs what docker-compose.yml describes as plain processes, with only the addresses changed."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from solewatch.core.storage.keys import new_key
from testkit import servers
from testkit.needs import need
from testkit.processes import wait_for
from testkit.servers import HOST, free_ports

ROOT = Path(__file__).parents[2]
ENV = {
    "DOMAIN": "clinic.example.org",
    "SOLEWATCH_KEYS": new_key(),
    "POSTGRES_PASSWORD": "a-database-password",
    "S3_SECRET_KEY": "a-store-secret",
}


def require(*programs):
    for program in programs:
        need(shutil.which(program), f"`{program}` on PATH")


def configure(folder, env):
    """What `docker-compose config` makes of the file, with this `.env`."""
    require("docker-compose")
    shutil.copy(ROOT / "docker-compose.yml", folder)
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in env.items()))
    command = ["docker-compose", "config", "--format", "json"]
    only_path = {"PATH": os.environ["PATH"]}
    return subprocess.run(command, cwd=folder, env=only_path, capture_output=True, text=True)


class Composed:
    """The database, the store and the proxy. `service` says how to start each of the others."""

    def __init__(self, stack, folder):
        require("caddy", "weed")
        self.postgres, self.s3 = servers.Postgres(), servers.SeaweedFS()
        api_port, proxy_port = free_ports(2)
        env = ENV | {
            "DOMAIN": f"localhost:{proxy_port}",
            "POSTGRES_PASSWORD": self.postgres.password,
        }
        self._services = json.loads(configure(folder, env).stdout)["services"]
        self.url = f"https://localhost:{proxy_port}"
        self.ports = {self.postgres.port, self.s3.ports["s3.port"]}

        self.postgres.options = self._services["postgres"]["command"][1:]
        database = stack.enter_context(self.postgres).create_database().partition("@")[2]
        self._moves = {
            "postgres:5432/solewatch": database,
            "http://s3:8333": self.s3.endpoint_url,
            "api:8000": f"{HOST}:{api_port}",
            self._services["proxy"]["networks"]["front"]["ipv4_address"]: HOST,
            "0.0.0.0": HOST,
            "admin off": f"admin off\n\tdefault_bind {HOST}",
        }
        self._api_port = api_port

        store = self._services["s3"]
        self.s3.options = [self._moved(option) for option in store["command"]]
        self.s3.access_key = store["environment"]["AWS_ACCESS_KEY_ID"]
        self.s3.secret_key = store["environment"]["AWS_SECRET_ACCESS_KEY"]
        stack.enter_context(self.s3)

        (folder / "Caddyfile").write_text(self._moved((ROOT / "deploy/Caddyfile").read_text()))
        self.proxy_log = folder / "proxy.log"
        proxy = subprocess.Popen(
            [shutil.which("caddy"), "run"],
            cwd=folder,
            env=self._services["proxy"]["environment"] | {"XDG_DATA_HOME": str(folder)},
            stderr=stack.enter_context(self.proxy_log.open("w")),
        )
        stack.callback(proxy.wait)
        stack.callback(proxy.kill)
        self.certificate = folder / "caddy/pki/authorities/local/root.crt"
        wait_for(lambda: list(folder.glob("caddy/certificates/*/*/*.crt")))

    def service(self, name):
        """Its settings and its arguments."""
        service = self._services[name]
        settings = {
            variable.removeprefix("SOLEWATCH_").lower(): self._moved(value)
            for variable, value in service["environment"].items()
            if variable.startswith("SOLEWATCH_")
        }
        command = [self._api_port if it == "8000" else self._moved(it) for it in service["command"]]
        return settings, command

    def _moved(self, text):
        for there, here in self._moves.items():
            text = text.replace(there, here)
        return text
