"""A real server over HTTPS, against the bare analysis: latency, throughput, reads and memory."""

import argparse
import io
import itertools
import ssl
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from functools import partial
from pathlib import Path
from statistics import fmean, median, quantiles
from uuid import uuid4

import httpx2
import psutil
from PIL import Image
from sqlalchemy import func, select

from benchmarks.phone_photos import phone_photos
from benchmarks.timing import medians_ms, sampling, seconds
from solewatch.analysis.photo import MAX_BYTES
from solewatch.core.db import is_embedded
from solewatch.core.process_pool import ProcessPool
from solewatch.records.accounts import tokens
from solewatch.records.scans import renditions
from solewatch.records.tables import metadata
from solewatch.worker import child
from testkit.harness import Person, jpeg
from testkit.processes import Running
from testkit.stacks import STACKS, Installation, installation

PATIENTS = 100
ROUNDS = 3


class Runtime:
    """A running server, and its patients' phones."""

    def __init__(self, server: Running, installed: Installation) -> None:
        self.server, self.installed = server, installed
        certificate = installed.settings["data_dir"] / "tls-cert.pem"
        self._client = httpx2.Client(
            base_url=server.url,
            verify=ssl.create_default_context(cafile=certificate),
            timeout=600,
            limits=httpx2.Limits(max_connections=None),
        )
        self._turns = itertools.cycle([installed.site.patient() for _ in range(PATIENTS)])

    def scan(self, photo: bytes, *pictures: str, sender: Person | None = None) -> None:
        """Sends a photo as an app would, with retries, and waits for its result."""
        login = {"Authorization": (sender or next(self._turns)).headers["Authorization"]}
        keyed = login | {"Idempotency-Key": str(uuid4())}
        send = partial(self._client.post, "/scans?wait=60", files={"image": photo}, headers=keyed)
        while not (reply := send()).is_success:
            assert "Retry-After" in reply.headers, reply.text
            time.sleep(int(reply.headers["Retry-After"]))
        path = reply.headers["Location"]
        while reply.json()["status"] in ("queued", "processing"):
            reply = self._client.get(f"{path}?wait=60", headers=login)
        assert reply.json()["status"] == "done", reply.text
        for picture in pictures:
            self._client.get(f"{path}/{picture}", headers=login).raise_for_status()

    def scans_per_second(self, photos: list[bytes], count: int, clients: int = 8) -> float:
        with ThreadPoolExecutor(clients) as threads:
            many = itertools.islice(itertools.cycle(photos), count)
            return count / seconds(lambda: list(threads.map(self.scan, many)))

    def read_ms(self, path: str, authorization: str) -> float:
        get = partial(self._client.get, path, headers={"Authorization": authorization})
        return 1000 * seconds(lambda: get().raise_for_status())

    def megabytes(self) -> list[float]:
        """Of `serve`, and of its children together."""
        parent = psutil.Process(self.server.process.pid)
        groups = [parent], parent.children(recursive=True)
        return [sum(it.memory_full_info().pss for it in group) / 2**20 for group in groups]

    def cpu_s(self) -> dict[str, float]:
        """So far, by the part of the installation that spent it."""

        def spent(pid: int) -> tuple[float, float]:
            process = psutil.Process(pid)
            own, children = process.cpu_times(), process.children(recursive=True)
            ended = own.children_user + own.children_system
            return own.user + own.system, ended + sum(sum(it.cpu_times()[:2]) for it in children)

        servers = {name: sum(spent(it.process.pid)) for name, it in self.installed.servers.items()}
        serve, analysis = spent(self.server.process.pid)
        return {"analysis": analysis, "serve": serve, **servers}


def bare_analysis(photo: bytes) -> None:
    child.analyzer(None, "network").analyze(photo)


def bare_per_second(photos: list[bytes]) -> float:
    return len(photos) / seconds(lambda: list(map(bare_analysis, photos)))


def latency(runtime: Runtime, photos: list[bytes]) -> None:
    from benchmarks.analysis_speed import usual_pipeline  # the only part that needs PyTorch

    usual, turns = usual_pipeline(), [itertools.cycle(photos) for _ in range(3)]
    bare_ms, usual_ms, served_ms = medians_ms(
        2 * len(photos),
        lambda: bare_analysis(next(turns[0])),
        lambda: usual(next(turns[1])),
        lambda: runtime.scan(next(turns[2])),
    )
    print(f"Upload to result: {served_ms:.0f} ms")
    print(f"  {served_ms / bare_ms:.2f}× the bare analysis's {bare_ms:.0f} ms; target at most 2×")
    print(f"  {usual_ms / served_ms:.1f}× faster than the usual {usual_ms:.0f} ms; target 5×")


def reads(runtime: Runtime, photos: list[bytes]) -> None:
    patient = runtime.installed.site.patient()
    for _ in range(20):
        runtime.scan(photos[0], sender=patient)
    read_ms = partial(runtime.read_ms, f"{patient.path}/history", patient.headers["Authorization"])
    idle, busy = [], []
    for _ in range(ROUNDS):
        with sampling(read_ms, pause_s=0.02) as samples:
            time.sleep(1.5)
        idle += samples
        with sampling(read_ms, pause_s=0.02) as samples:
            runtime.scans_per_second(photos, 32)
        busy += samples
    idle_ms, busy_ms = (quantiles(times, n=20)[-1] for times in (idle, busy))
    print(f"History of 20 scans, 95th percentile: {idle_ms:.0f} ms idle, {busy_ms:.0f} under load")
    print(f"  {busy_ms / idle_ms:.1f}×; target at most 5×")


def throughput(runtime: Runtime, photos: list[bytes]) -> None:
    def measure(workers: int) -> None:
        with closing(ProcessPool(workers, 600)) as cores, ThreadPoolExecutor(workers) as threads:

            def bare() -> float:
                return sum(threads.map(partial(cores.run, bare_per_second), [photos] * workers))

            bare(), runtime.scans_per_second(photos, 8)
            rates = [(bare(), runtime.scans_per_second(photos, 48)) for _ in range(ROUNDS)]
        share = median(served / bare for bare, served in rates)
        print(f"{workers} worker(s): {median(served for _, served in rates):.1f} scans a second")
        print(f"  {share:.0%} of the bare rate on {workers} core(s); target 60%")

    measure(1)
    with Running(runtime.installed.settings, "worker"):
        measure(2)


def cost(runtime: Runtime, photos: list[bytes]) -> None:
    """The figures for planning capacity."""
    opened = runtime.installed.site.runtime

    def rows_kb() -> float:
        """Without the job engine's, which are pruned, and without what a vacuum frees."""
        with opened.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.exec_driver_sql(f"VACUUM FULL {', '.join(metadata.tables)}")
            sizes = (func.pg_total_relation_size(name) for name in metadata.tables)
            return sum(connection.execute(select(*sizes)).one()) / 1000

    runtime.scans_per_second(photos, PATIENTS)  # so that each has a wound, and the caches are warm
    rows_before = None if is_embedded(opened.engine) else rows_kb()
    before = runtime.cpu_s()
    runtime.scans_per_second(photos, PATIENTS)
    print("What one scan costs")
    for name, spent_s in runtime.cpu_s().items():
        print(f"  CPU, {name}: {1000 * (spent_s - before[name]) / PATIENTS:.0f} ms")
    with opened.transaction() as tx:
        sizes = [len(opened.blobs.store.read(name)) for name in renditions.blob_names(tx)]
    print(f"  photo {fmean(map(len, photos)) / 1e6:.1f} MB, preview {fmean(sizes) / 1000:.0f} kB")
    if rows_before:
        print(f"  rows and their indexes: {(rows_kb() - rows_before) / PATIENTS:.1f} kB")


def formats(runtime: Runtime, photos: list[bytes]) -> None:
    def saved(size: tuple[int, int], kind: str, **options: object) -> bytes:
        file = io.BytesIO()
        Image.open(io.BytesIO(photos[0])).resize(size).save(file, kind, **options)
        return file.getvalue()

    def scan(file: bytes) -> None:
        runtime.scan(file, "thumbnail", "overlay?max_side=900")

    small = saved((756, 1008), "JPEG")
    print("A scan, its thumbnail and its overlay; target 1.5 decodes plus a small photo's time")
    for name, file in {
        "48 MP JPEG": saved((6048, 8064), "JPEG", quality=90),
        "12 MP HEIC": saved(
            (3024, 4032), "HEIF", tile_size=512, enc_params={"preset": "ultrafast"}
        ),
        "12 MP PNG": saved((3024, 4032), "PNG", compress_level=1),
    }.items():
        decode_ms, small_ms, took_ms = medians_ms(
            5,
            lambda file=file: Image.open(io.BytesIO(file)).load(),
            partial(scan, small),
            partial(scan, file),
        )
        print(f"  {name}: {took_ms:.0f} ms; target at most {1.5 * decode_ms + small_ms:.0f} ms")


def memory(runtime: Runtime, photos: list[bytes], scans: int) -> None:
    print("Memory under steady load; target at most 700 MB, and flat")
    for fifth in range(1, 6):
        with sampling(runtime.megabytes, pause_s=0.5) as samples:
            runtime.scans_per_second(photos, scans // 5)
        serve, children = map(median, zip(*samples, strict=True))
        print(
            f"  to scan {fifth * (scans // 5)}: serve {serve:.0f} MB, children {children:.0f}, "
            f"{max(map(sum, samples)):.0f} at most together",
            flush=True,
        )


def largest(runtime: Runtime, photos: list[bytes]) -> None:
    most_bytes = photos[0].ljust(MAX_BYTES, b"\0")
    most_pixels = [
        jpeg(size=(12_000, 9_900), progressive=True),
        jpeg(size=(8_000, 6_400), format="WEBP"),
    ]
    with sampling(runtime.megabytes, pause_s=0.05) as samples:
        runtime.scans_per_second([most_bytes] * 8 + most_pixels, PATIENTS, clients=PATIENTS)
    peak = max(map(sum, samples))
    print(f"{PATIENTS} clients with the largest files all finished: {peak:.0f} MB; target 2048")


def main() -> None:
    parts = {it.__name__: it for it in (latency, reads, throughput, cost, formats, memory, largest)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--data", type=Path, required=True, help="the public photo sets")
    parser.add_argument("--stack", choices=STACKS, default="embedded")
    parser.add_argument("--scans", type=int, default=5000, help="for the memory part")
    options = parser.parse_args()
    parts["memory"] = partial(memory, scans=options.scans)
    photos = phone_photos(options.data)
    # The phones' tokens are signed in this process, and must outlast the memory part.
    tokens.LIFETIME["access"] = timedelta(days=1)
    with (
        installation(options.stack) as installed,
        Running(installed.settings, "serve", "--port", 0, "--self-signed") as server,
    ):
        runtime = Runtime(server, installed)
        runtime.scan(photos[0], "thumbnail")  # starts both children
        for name in options.parts:
            parts[name](runtime, photos)


if __name__ == "__main__":
    main()
