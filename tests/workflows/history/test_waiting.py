import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from uuid import UUID, uuid4

from solewatch.core.waiters import Waiters
from solewatch.worker import scans as worker
from testkit.harness import Scripted, analysis, circle, ok, refused
from testkit.processes import wait_for


def test_a_waiter_learns_of_a_result_from_another_process(site, patient):
    scan_id, waiters = ok(patient.upload())["id"], site.runtime.scan_finished
    refused(site.patient().get(f"/scans/{scan_id}?wait=60"), 404)
    with ThreadPoolExecutor() as threads:
        waiter = threads.submit(patient.read, f"/scans/{scan_id}", wait=60)
        wait_for(lambda: waiters._waiting)
        elsewhere = replace(site.runtime, scan_finished=Waiters())
        worker.analyse(elsewhere, Scripted(analysis(circle(2))), UUID(scan_id))
        assert waiter.result(30)["status"] == "done"


def test_one_question_serves_all_waiters_and_an_outage_wakes_them():
    waiters, keys, asked = Waiters(), [uuid4() for _ in range(50)], []

    def unfinished(these):
        if len(these) < len(keys):
            return these  # the rest have yet to listen
        asked.append(set(these))
        if len(asked) > 2:
            raise ConnectionError
        return these

    async def wait_for_all():
        with ExitStack() as stack:
            for woken in [
                stack.enter_context(waiters.waiting_for(key, unfinished)) for key in keys
            ]:
                await asyncio.wait_for(woken.wait(), 60)

    asyncio.run(wait_for_all())
    assert asked[:3] == [set(keys)] * 3
