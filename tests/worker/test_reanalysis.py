from solewatch.analysis import manifest
from solewatch.core.process_pool import Crashed
from solewatch.errors import Problem
from solewatch.worker import reanalysis
from testkit.harness import RENDITION, analysis, circle, days_ago, ok
from tests.operations.helpers import command, opened, waiting_jobs

NEWER = {"segmenter": "b", "grader": "b"}


class Sequence:
    """Takes the analysis process's place. Each step returns an analysis, or raises."""

    def __init__(self, *steps):
        self.steps = list(steps)

    def run(self, *_):
        return self.steps.pop(0)(), RENDITION


def newer(area_cm2):
    return lambda: analysis(circle(area_cm2), model="b")


def areas(patient):
    (wound,) = patient.read(f"{patient.path}/history")["wounds"]
    return [round(scan["area_cm2"], 1) for scan in wound["scans"]]


def test_a_trend_changes_models_all_at_once(site, patient, nurse):
    scans = [patient.scan(2, days) for days in (14, 7, 0)]
    alerts = nurse.reasons(patient)

    def last():
        assert areas(patient) == [2, 2, 2]
        return newer(3)()

    reanalysis.reanalyse(site.runtime, Sequence(newer(3), newer(3), last), NEWER, patient.id)
    assert areas(patient) == [3, 3, 3]
    assert nurse.reasons(patient) == alerts
    versions = patient.read(f"/scans/{scans[0]['id']}/analyses")
    assert [(round(it["analysis"]["area_cm2"]), it["stands"]) for it in versions] == [
        (2, False),
        (3, True),
    ]
    reanalysis.reanalyse(site.runtime, Sequence(), NEWER, patient.id)  # nothing is left to analyse


def test_a_clinic_can_go_back_to_earlier_models(site, patient):
    first = patient.scan(2)["analysis"]["models"]
    for _ in range(2):
        reanalysis.reanalyse(site.runtime, Sequence(newer(3)), NEWER, patient.id)
        assert areas(patient) == [3]
        reanalysis.reanalyse(site.runtime, Sequence(lambda: analysis(circle(2))), first, patient.id)
        assert areas(patient) == [2]
    reanalysis.reanalyse(site.runtime, Sequence(), first, patient.id)  # nothing is left to analyse


def test_a_reviewed_scan_keeps_what_the_clinician_saw(site, patient, nurse):
    scan = patient.scan(2)
    nurse.review(scan)
    reanalysis.reanalyse(site.runtime, Sequence(newer(3)), NEWER, patient.id)
    assert areas(patient) == [2]
    assert len(patient.read(f"/scans/{scan['id']}/analyses")) == 2


def test_a_done_scan_never_becomes_failed(site, patient):
    scan = patient.scan(2)
    for error in [Crashed("it raised")] * 3 + [Problem("undecodable_photo", "")]:

        def fail(error=error):
            raise error

        reanalysis.reanalyse(site.runtime, Sequence(fail), NEWER, patient.id)
    assert patient.read(f"/scans/{scan['id']}") == scan


def test_only_patients_with_older_results_are_queued(tmp_path):
    values = {"data_dir": tmp_path}
    current = analysis(circle(2)).model_copy(update={"models": manifest.verify().analysis_hashes})
    with opened(values) as site:
        behind = site.patient()
        for days in (7, 0):
            behind.scan(2, days)
        site.patient().scan(current)
        assert "other models: 2" in command(values, "doctor")
        assert "Patients queued: 1" in command(values, "reanalyse")
        queued = [job for job in waiting_jobs(site.runtime) if job[0] == "reanalyse"]
        assert queued == [("reanalyse", behind.id)]


def test_old_photos_never_join_the_wound_that_is_open_today(site, patient, nurse):
    def curves():
        history = patient.read(f"{patient.path}/history")
        on_wounds = {it["id"]: [scan["id"] for scan in it["scans"]] for it in history["wounds"]}
        return on_wounds, [scan["id"] for scan in history["unassigned"]]

    healed = patient.wound()
    assert patient.scan(2, days=30)["wound_assumed"]
    ok(nurse.patch(f"/wounds/{healed}", json={"status": "healed", "status_at": days_ago(20)}))
    assert patient.scan(2, days=15)["wound_id"] is None
    patient.wound(side="right")
    before = curves()
    reanalysis.reanalyse(site.runtime, Sequence(newer(2), newer(2)), NEWER, patient.id)
    assert curves() == before
