"""A real server over HTTPS, against the bare analysis: latency, throughput, reads and memory."""

import argparse
import io
import itertools
import os
import ssl
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median, quantiles
from typing import Any
from uuid import uuid4

import cv2
import httpx2
import psutil
from PIL import Image

from benchmarks.phone_photos import phone_photos
from benchmarks.stacks import STACKS, installation
from solewatch.analysis.analyzer import Analyzer
from solewatch.analysis.photo import MAX_BYTES
from solewatch.config import Settings
from solewatch.install import open_clinic
from tests.harness import Site, jpeg
from tests.processes import Running

PATIENTS = 100


class Clinic:
    """A running server, and its patients' phones."""

    def __init__(self, server: Running, settings: dict[str, Any]) -> None:
        self.server = server
        trust = ssl.create_default_context(cafile=settings["data_dir"] / "tls-cert.pem")
        with open_clinic(Settings(_env_file=None, **settings)) as clinic:
            site = Site(clinic)
            patients = [site.patient() for _ in range(PATIENTS)]
        self.phones = [
            httpx2.Client(base_url=server.url, verify=trust, timeout=600, headers=it.headers)
            for it in patients
        ]
        self.history = f"{patients[0].path}/history"
        self._turns = itertools.cycle(self.phones)

    def scan(self, photo: bytes, *pictures: str) -> None:
        """Sends a photo as an app would, with retries, and waits for its result."""
        phone, key = next(self._turns), {"Idempotency-Key": str(uuid4())}
        while not (
            reply := phone.post("/scans?wait=60", files={"image": photo}, headers=key)
        ).is_success:
            time.sleep(int(reply.headers["Retry-After"]))
        path = reply.headers["Location"]
        while reply.json()["status"] in ("queued", "processing"):
            reply = phone.get(f"{path}?wait=60")
        assert reply.json()["status"] == "done", reply.text
        for picture in pictures:
            phone.get(f"{path}/{picture}").raise_for_status()

    def scans_per_second(self, photos: list[bytes], count: int, clients: int = 8) -> float:
        with ThreadPoolExecutor(clients) as threads:
            many = itertools.islice(itertools.cycle(photos), count)
            return count / seconds(lambda: list(threads.map(self.scan, many)))

    def read_ms(self) -> float:
        time.sleep(0.02)
        return 1000 * seconds(lambda: self.phones[0].get(self.history).raise_for_status())

    def megabytes(self) -> float:
        parent = psutil.Process(self.server.process.pid)
        return sum(it.memory_full_info().pss for it in [parent, *parent.children(True)]) / 2**20


def seconds(job: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    job(*arguments)
    return time.perf_counter() - start


@contextmanager
def sampling(measure: Callable[[], float], pause_s: float = 0) -> Iterator[list[float]]:
    samples: list[float] = []
    done = threading.Event()

    def sample() -> None:
        while not done.wait(pause_s):
            samples.append(measure())

    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(sample)
        try:
            yield samples
        finally:
            done.set()
        running.result()


def speed(clinic: Clinic, settings: dict[str, Any], photos: list[bytes]) -> None:
    analyzer = Analyzer.load()
    for photo in photos:
        analyzer.analyze(photo)
    clinic.scan(photos[0], "thumbnail")
    pairs = [(seconds(analyzer.analyze, it), seconds(clinic.scan, it)) for it in photos * 3]
    bare_s, served_s = (median(times) for times in zip(*pairs, strict=True))
    print(f"Bare analysis {1000 * bare_s:.0f} ms; upload to result {1000 * served_s:.0f} ms")
    print(f"  {served_s / bare_s:.2f}× the bare analysis; the target is at most 2×")

    idle = [clinic.read_ms() for _ in range(100)]
    with sampling(clinic.read_ms) as busy:
        clinic.scans_per_second(photos, 100)
    idle_ms, busy_ms = (quantiles(times, n=20)[-1] for times in (idle, busy))
    print(f"History, 95th percentile: {idle_ms:.0f} ms idle, {busy_ms:.0f} ms under load")
    print(f"  {busy_ms / idle_ms:.1f}×; the target is at most 5×")

    with ExitStack() as second_worker:
        for workers in (1, 2):
            rate, cores = clinic.scans_per_second(photos, 120), min(workers, os.cpu_count() or 1)
            print(f"{workers} worker(s): {rate:.1f} scans a second")
            print(f"  {rate * bare_s / cores:.0%} of the bare rate on {cores} core(s); target 60%")
            if workers == 1:
                second_worker.enter_context(Running(settings, "worker"))


def formats(clinic: Clinic, photo: bytes) -> None:
    def saved(size: tuple[int, int], kind: str, **options: object) -> bytes:
        file = io.BytesIO()
        Image.open(io.BytesIO(photo)).resize(size).save(file, kind, **options)
        return file.getvalue()

    def scan_s(file: bytes) -> float:
        pictures = ("thumbnail", "overlay?max_side=1000")
        return median(seconds(clinic.scan, file, *pictures) for _ in range(5))

    small_s = scan_s(saved((756, 1008), "JPEG"))
    print(f"A scan with its thumbnail and overlay; a small photo's takes {1000 * small_s:.0f} ms")
    for name, file in {
        "48 MP JPEG": saved((6048, 8064), "JPEG", quality=90),
        "12 MP HEIC": saved(
            (3024, 4032), "HEIF", tile_size=512, enc_params={"preset": "ultrafast"}
        ),
        "12 MP PNG": saved((3024, 4032), "PNG", compress_level=1),
    }.items():
        decode_s = median(seconds(Image.open(io.BytesIO(file)).load) for _ in range(3))
        took_s, allowed_s = scan_s(file), 1.5 * decode_s + small_s
        print(f"  {name}: {1000 * took_s:.0f} ms; the target is at most {1000 * allowed_s:.0f} ms")


def memory(clinic: Clinic, photos: list[bytes], scans: int) -> None:
    with sampling(clinic.megabytes, pause_s=1) as steady:
        clinic.scans_per_second(photos, scans)
    fifth = len(steady) // 5
    early, late = median(steady[fifth : 2 * fifth]), median(steady[-fifth:])
    print(f"{scans} scans: {early:.0f} MB early, {late:.0f} late, {max(steady):.0f} at most")
    print("  The target is at most 700 MB, and flat")

    most_bytes = photos[0].ljust(MAX_BYTES, b"\0")
    most_pixels = [
        jpeg(size=(12_000, 9_900), progressive=True),
        jpeg(size=(8_000, 6_400), format="WEBP"),
    ]
    with sampling(clinic.megabytes, pause_s=0.05) as peak:
        clinic.scans_per_second([most_bytes] * 8 + most_pixels, PATIENTS, clients=PATIENTS)
    print(f"{PATIENTS} clients with the largest files: {max(peak):.0f} MB; the target is 2048")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=("speed", "formats", "memory"))
    parser.add_argument("--data", type=Path, required=True, help="the public photo sets")
    parser.add_argument("--stack", choices=STACKS, default="embedded")
    parser.add_argument("--scans", type=int, default=5000, help="for the memory part")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    photos = phone_photos(options.data)
    with (
        installation(options.stack) as settings,
        Running(settings, "serve", "--port", 0, "--self-signed") as server,
    ):
        clinic = Clinic(server, settings)
        if "speed" in options.parts:
            speed(clinic, settings, photos)
        if "formats" in options.parts:
            formats(clinic, photos[0])
        if "memory" in options.parts:
            memory(clinic, photos, options.scans)


if __name__ == "__main__":
    main()
