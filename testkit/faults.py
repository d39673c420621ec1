"""Sends retried uploads under faults, and checks that none was lost, repeated or orphaned."""

import io
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from uuid import UUID

import httpx2
from PIL import Image
from sqlalchemy import func, select

from solewatch.cli.demo.drawing import foot_photo
from solewatch.core.db import added
from solewatch.core.pending_blobs import PendingBlob
from solewatch.core.runtime import Runtime
from solewatch.core.storage.errors import BlobMissing, BlobUnreadable
from solewatch.records.accounts import logins
from solewatch.records.accounts.tables import Login
from solewatch.records.audit.tables import AuditEvent
from solewatch.records.scans.tables import UNFINISHED, Rendition, Scan, StoredAnalysis
from testkit.harness import Site
from testkit.outages import Stack
from testkit.processes import wait_for

PATIENCE_S = 900
SCANS_PER_PATIENT = 10
SENT_TWICE = 0.1
"""The share of uploads whose phone misses the reply, and sends them again."""


@dataclass
class Upload:
    key: str
    login: Login
    photo: bytes
    sendings: int
    acknowledged_as: list[UUID] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)


@dataclass
class Result:
    faults: Counter[str]
    refusals: Counter[str]
    orphans_swept: int
    broken_promises: list[str]


def run(stack: Stack, upload_count: int, fault_count: int, seed: int) -> Result:
    chance, kinds = random.Random(seed), stack.faults()
    plan = [list(kinds)[number % len(kinds)] for number in range(fault_count)]
    chance.shuffle(plan)
    uploads, strays = _prepare(stack.runtime, upload_count, chance), set()

    with httpx2.Client(timeout=60, trust_env=False) as client, ThreadPoolExecutor(4) as phones:
        for number, fault in enumerate(plan):
            batch = uploads[number :: len(plan)]
            sent = [phones.submit(_send, stack, client, upload) for upload in batch]
            sent[chance.randrange(max(1, len(sent) // 2))].result()  # so that it strikes mid-batch
            time.sleep(chance.uniform(0, 0.05))
            with kinds[fault](chance):
                time.sleep(chance.uniform(2, 5))
            for sending in sent:
                sending.result()
            strays |= _stored(stack.runtime) - _held(stack.runtime)

    with suppress(AssertionError):  # what is left shows below
        wait_for(lambda: _is_idle(stack.runtime) or time.sleep(1), PATIENCE_S)
    return Result(
        faults=Counter(plan),
        refusals=Counter(refusal for upload in uploads for refusal in upload.refusals),
        orphans_swept=len(strays - _stored(stack.runtime)),
        broken_promises=[*_check(stack.runtime, uploads), *stack.leftovers()],
    )


def _prepare(runtime: Runtime, count: int, chance: random.Random) -> list[Upload]:
    site, uploads = Site(runtime), []
    picture = Image.open(io.BytesIO(foot_photo(area_cm2=6)))
    picture.thumbnail((320, 320))
    for number in range(count):
        if number % SCANS_PER_PATIENT == 0:
            user_id = UUID(site.patient().user_id)
            with runtime.transaction() as tx:
                login = added(tx.db, Login(user_id=user_id))
        key, photo = f"upload-{number}", io.BytesIO()
        picture.save(photo, "JPEG", quality=90, comment=key)
        uploads.append(Upload(key, login, photo.getvalue(), 1 + (chance.random() < SENT_TWICE)))
    return uploads


def _send(stack: Stack, client: httpx2.Client, upload: Upload) -> None:
    """As a phone would: again and again, with the same key, until it is acknowledged."""
    deadline = time.monotonic() + PATIENCE_S
    while len(upload.acknowledged_as) < upload.sendings and time.monotonic() < deadline:
        token = logins.issue_tokens(stack.runtime, upload.login).access_token
        headers = {"Authorization": f"Bearer {token}", "Idempotency-Key": upload.key}
        url = f"{random.choice(stack.urls)}/scans"
        try:
            reply = client.post(url, files={"image": upload.photo}, headers=headers)
        except httpx2.TransportError:
            upload.refusals.append("no reply")
        else:
            if reply.is_success:
                upload.acknowledged_as.append(UUID(reply.json()["id"]))
                continue
            asks_to_retry = reply.status_code in (429, 503) and "Retry-After" in reply.headers
            upload.refusals.append("Retry-After" if asks_to_retry else str(reply.status_code))
        time.sleep(0.5)


def _is_idle(runtime: Runtime) -> bool:
    unfinished = select(Scan.id).where(Scan.status.in_(UNFINISHED))
    with runtime.transaction() as tx:
        return not (tx.db.scalar(unfinished.limit(1)) or tx.db.scalar(select(PendingBlob.id)))


def _stored(runtime: Runtime) -> set[UUID]:
    return {UUID(name) for name in runtime.blobs.store.list()}


def _held(runtime: Runtime) -> set[UUID]:
    with runtime.transaction() as tx:
        return set(tx.db.scalars(select(Scan.id).union_all(select(Rendition.id))))


def _check(runtime: Runtime, uploads: list[Upload]) -> list[str]:
    finishes = select(AuditEvent.subject_id).where(AuditEvent.action == "scan.analyse")
    with runtime.transaction() as tx:
        scans = {scan.id: scan for scan in tx.db.scalars(select(Scan))}
        analyses = Counter(tx.db.scalars(select(StoredAnalysis.scan_id)))
        finished = Counter(tx.db.scalars(finishes))
        used_tries = tx.db.scalar(select(func.sum(Scan.crashes)))

    def fault_of(upload: Upload) -> str | None:
        if odd := set(upload.refusals) - {"no reply", "Retry-After"}:
            return f"was answered with {min(odd)}"
        if len(ids := set(upload.acknowledged_as)) != 1:
            return f"was acknowledged as {len(ids)} scans"
        if not (scan := scans.get(ids.pop())) or scan.status != "done":
            return f"ended {scan.status if scan else 'without a scan'}"
        if (analyses[scan.id], finished[scan.id]) != (1, 1):
            return "was not finished exactly once"
        with suppress(BlobMissing, BlobUnreadable):
            if runtime.blobs.get(str(scan.id)) == upload.photo:
                return None
        return "lost its photo"

    broken = [f"{upload.key} {fault}" for upload in uploads if (fault := fault_of(upload))]
    if len(scans) != len(uploads):
        broken.append(f"{len(uploads)} uploads made {len(scans)} scans")
    if used_tries:
        broken.append(f"outages used up {used_tries} tries")
    stored, held = _stored(runtime), _held(runtime)
    broken += [f"the blob {name} is held, but gone" for name in held - stored]
    return broken + [f"the blob {name} is an orphan" for name in stored - held]
