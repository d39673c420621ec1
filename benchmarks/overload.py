"""Sends one API process many of the largest uploads at once, and reports its peak memory.

python -m benchmarks.overload [UPLOADS]...
"""

import re
import sys
import tempfile
import threading
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2

from solewatch.analysis.photo import MAX_BYTES
from solewatch.core.settings import Settings
from solewatch.operations.install import open_runtime
from testkit.harness import PHOTO, Site
from testkit.processes import Running

ACCOUNTS = 10
PIECE = bytes(2**20)


def flood(url: str, tokens: list[str], uploads: int) -> Counter[int]:
    all_but_sent = threading.Barrier(uploads)

    def body() -> Iterator[bytes]:
        yield b'--x\r\nContent-Disposition: form-data; name="image"\r\n\r\n' + PHOTO
        yield from [PIECE] * (MAX_BYTES // len(PIECE) - 1)
        all_but_sent.wait()
        yield b"\r\n--x--\r\n"

    def send(number: int) -> int:
        headers = {
            "Authorization": tokens[number % len(tokens)],
            "Content-Type": "multipart/form-data; boundary=x",
        }
        reply = client.post(f"{url}/scans", content=body(), headers=headers)
        assert reply.is_success or reply.headers["Retry-After"]
        return reply.status_code

    client = httpx2.Client(timeout=600, limits=httpx2.Limits(max_connections=None))
    with client, ThreadPoolExecutor(uploads) as threads:
        return Counter(threads.map(send, range(uploads)))


def peak_mb(pid: int) -> int:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) >> 10


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        with open_runtime(Settings(_env_file=None, data_dir=folder)) as runtime:
            site = Site(runtime)
            tokens = [site.patient().headers["Authorization"] for _ in range(ACCOUNTS)]
        with Running({"data_dir": folder}, "serve", "--port", 0, "--no-worker") as server:
            print(f"idle: {peak_mb(server.process.pid)} MB")
            for uploads in map(int, sys.argv[1:] or [25, 100]):
                replies = dict(flood(server.url, tokens, uploads))
                print(f"{uploads} uploads: {replies}, peak {peak_mb(server.process.pid)} MB")


if __name__ == "__main__":
    main()
