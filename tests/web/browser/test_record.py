"""A clinician's worklist and a patient's record are never calmer than what is on file."""

import re

import pytest
from playwright.sync_api import expect

from solewatch.worker import reanalysis
from testkit.clock import clock_ahead
from testkit.harness import CALM, Scripted, analysis, circle, days_ago, ok
from testkit.tabs import tab_of


def open_record(window, nurse, patient):
    page = window(nurse)
    page.goto(f"/app{patient.path}")
    return page


def examine(page, patient, **typed):
    page.goto(f"/app{patient.path}/examination")
    for name, value in typed.items():
        if name in ("depth", "gangrene"):
            page.locator(f"[name={name}]").select_option(value)
        elif value == "true":
            page.locator(f"[name={name}][value=true]").check()
        else:
            page.locator(f"[name={name}]").fill(value)
    page.get_by_role("button", name="Record the examination").click()
    expect(page.locator(".notice")).to_contain_text("is recorded")


def level(page):
    return page.locator("h1 + .pill")


@pytest.fixture
def colleague(site, patient):
    person = site.clinician()
    ok(patient.put(f"{patient.path}/care-team/{person.username}"))
    return person


def test_a_threatened_limb_or_sepsis_is_urgent(window, site, nurse):
    page = window(nurse)
    for typed in [
        {"depth": "superficial", "reduced_blood_flow": "true"},
        {"depth": "bone", "ankle_brachial_index": "0.5"},
        {"temperature_c": "35", "pulse_per_min": "130", "breaths_per_min": "30"},
    ]:
        patient = site.patient(nurse)
        nurse.wound(patient)
        examine(page, patient, **typed)
        expect(level(page)).to_have_text("Immediate")


def test_a_worse_examination_alerts_and_sets_the_latest_grade(window, nurse, patient):
    wound, page = patient.wound(), window(nurse)
    nurse.review(patient.scan(2, 3, wound_id=wound))
    examine(page, patient, depth="superficial", area_cm2="2")
    expect(page.locator(".alert")).to_have_count(0)
    examine(page, patient, depth="bone", area_cm2="9")
    expect(page.locator(".case-edge")).to_contain_text("reaches a bone")
    examine(page, patient, gangrene="partial")
    grades = page.locator("p", has_text="Latest grade").locator("strong")
    expect(grades).to_have_text([re.compile("Wagner 4")])


def test_a_newer_estimate_does_not_hide_a_clinicians_grade(window, nurse, patient):
    wound = patient.wound()
    nurse.review(patient.scan(2, 7, wound_id=wound), wagner_grade=4)
    patient.scan(2, wound_id=wound)
    page = open_record(window, nurse, patient)
    grades = page.locator("p", has_text="Latest grade").locator("strong")
    expect(grades).to_have_text(["Wagner 1 (estimate)", "Wagner 4 (clinician)"])


def test_a_review_dated_in_the_future_ends_no_later_alert(window, nurse, patient):
    wound = patient.wound()
    mild = patient.scan(2, wound_id=wound)
    with clock_ahead(hours=2):
        tab_of(nurse).open(f"/app/scans/{mild['id']}/review").send("/review")
    assert nurse.read(f"/scans/{mild['id']}")["reviewed_by"] == nurse.name
    patient.scan(2, grade=3, wound_id=wound)
    patient.submit(f"{patient.path}/symptoms", fever=False)
    page = open_record(window, nurse, patient)
    expect(level(page)).to_have_text("Immediate")
    expect(page.locator(".case-edge")).to_contain_text("3 or worse")


def test_the_second_to_resolve_is_told_who_was_first(window, audit, nurse, colleague, patient):
    patient.scan(analysis(grade=0), fever=True, note="Shivering")
    one, several = open_record(window, nurse, patient), open_record(window, nurse, patient)
    for alert in nurse.read(f"{patient.path}/alerts")["items"]:
        colleague.submit(f"/alerts/{alert['id']}/resolve", note="Phoned")
    for page, fold, note in (one, "Resolve", "Booked"), (several, "Resolve all 2", "Admitted"):
        page.get_by_text(fold, exact=True).first.click()
        form = page.locator("details[open]")
        if page is several:
            expect(form).to_contain_text("Shivering")
        form.get_by_label("What was done").fill(note)
        form.get_by_role("button").click()
        expect(page.locator(".notice")).to_contain_text("Your note is kept")
        for words in f"{colleague.name} was first", "Phoned", note:
            expect(page.locator("#already")).to_contain_text(words)
    expect(several.get_by_role("row", name="Shivering")).to_be_visible()
    assert not audit(several)


def test_an_alert_whose_cause_has_gone_is_resolved_by_hand(window, nurse, patient):
    _, toe = patient.wound(), patient.wound(site="toe")
    ok(patient.patch(f"/scans/{patient.scan(2)['id']}", json={"wound_id": toe}))
    page = open_record(window, nurse, patient)
    alert = page.locator(".alert", has_text="not clear which wound")
    expect(alert).to_contain_text("The record has since changed")
    alert.get_by_text("Resolve", exact=True).click()
    alert.get_by_role("button", name="Resolve this alert").click()
    expect(alert).to_have_count(0)


def test_a_correction_waits_for_a_clinician(window, audit, nurse, patient):
    wound, asked = patient.wound(), f"{patient.path}/corrections"
    first = patient.scan(1, 14, wound_id=wound)
    patient.scan(2, 7, wound_id=wound)
    ruler = {"start": [0, 0], "end": [100, 0], "length_mm": 15}
    patient.submit(asked, kind="change_scale", scan_id=first["id"], scale=ruler)
    wrong = patient.scan(analysis(grade=3))
    patient.submit(asked, kind="withdraw_photo", scan_id=wrong["id"], note="That is my dinner")
    page = window(nurse)
    page.goto("/app/worklist")
    expect(page.locator(".case")).to_contain_text("The wound has grown")
    page.get_by_role("link", name="Decide").first.click()
    rescale = page.locator("#correction_requested li", has_text="15 mm apart")
    withdraw = page.locator("#correction_requested li", has_text="That is my dinner")
    expect(rescale.locator("dd").first).to_contain_text("The wound has grown")
    expect(withdraw.locator("dd").first).to_contain_text("3 or worse")
    assert not audit(page)
    rescale.get_by_label("Message").fill("The marker was right.")
    rescale.get_by_role("button", name="Decline").click()
    expect(page.locator(".message")).to_contain_text("The marker was right.")
    withdraw.get_by_role("button", name="Accept").click()
    expect(level(page)).to_have_text("Prompt")
    expect(page.locator(".case-edge")).to_contain_text("The wound has grown")


def test_a_disabled_clinicians_alert_is_in_nobodys_hand(window, site, nurse, patient):
    patient.submit(f"{patient.path}/symptoms", fever=True)
    page, admin, successor = open_record(window, nurse, patient), site.admin(), site.clinician()
    page.get_by_role("button", name="Acknowledge").click()
    expect(page.locator(".alert")).to_contain_text("In hand")
    ok(admin.patch(f"/admin/users/{nurse.username}", json={"active": False}))
    names = {"from_username": nurse.username, "to_username": successor.username}
    admin.submit("/admin/caseload-moves", **names)
    page = window(successor)
    page.goto("/app/worklist")
    expect(page.get_by_role("button", name="Acknowledge Fever")).to_be_visible()
    expect(page.locator(".alert")).not_to_contain_text("In hand")


@pytest.mark.parametrize("examinations_too", [True, False])
def test_moving_a_photo_says_what_becomes_of_its_reply_and_examination(
    window, audit, site, nurse, patient, examinations_too
):
    other, scan, reply = site.patient(nurse, name="Olga Other"), patient.scan(2), "Go to hospital"
    nurse.review(scan, message=reply, examination={"findings": {"gangrene": "partial"}})
    page = window(nurse)
    page.goto(f"/app/scans/{scan['id']}/move?q=olga")
    expect(page.locator(".message")).to_contain_text(reply)
    page.get_by_label("Olga Other").check()
    expect(page.get_by_label("Move its 1 examination")).to_be_checked()
    page.get_by_label("Move its 1 examination").set_checked(examinations_too)
    page.get_by_role("button", name="Move the photo").click()
    expect(page.locator(".notice")).to_contain_text(
        "moved with it" if examinations_too else "stayed with the first patient"
    )
    assert not audit(page)
    page.get_by_role("button", name="Send to Olga Other").click()
    expect(page.get_by_text("Sent to Olga Other")).to_be_visible()
    assert other.read(f"{other.path}/messages")["items"][0]["text"] == reply
    assert ("gangrene" in other.reasons()) == examinations_too
    assert ("gangrene" in patient.reasons()) != examinations_too
    page.goto(f"/app{patient.path}")
    expect(page.locator(".message")).to_contain_text("Withdrawn")


def test_warning_signs_outlast_voiding_and_restoring(window, nurse, patient):
    scan, page = patient.scan(2, **CALM | {"fever": True}), window(nurse)
    page.goto(f"/app/scans/{scan['id']}/move")
    expect(page.get_by_text("Replies to it and its examinations stay")).to_be_visible()
    page.get_by_label("Reason").fill("Blurred")
    page.get_by_label("They still stand").check()
    page.get_by_role("button", name="Void the photo").click()
    page.locator("form[action$='/restore'] button").click()
    expect(page.locator(".notice")).to_contain_text("back in the record")
    page.goto(f"/app/scans/{scan['id']}/review")
    expect(page.locator(".facts > div", has_text="Warning signs").locator("dd")).to_have_text(
        "Fever"
    )


@pytest.mark.parametrize("closed", ["healed", "amputated"])
def test_a_wound_that_has_turned_is_not_worsening_and_once_closed_has_no_forecast(
    window, nurse, patient, closed
):
    wound = patient.wound()
    for week, area in enumerate([1, 6, 5, 4, 3, 2.2, 1.5]):
        patient.scan(area, 43 - 7 * week, wound_id=wound)
    page = open_record(window, nurse, patient)
    expect(page.locator("h2 + .pill")).to_have_text("Stalled")
    ok(nurse.patch(f"/wounds/{wound}", json={"baseline_from": days_ago(36)[:10]}))
    page.reload()
    expect(page.get_by_text("May close")).to_be_visible()
    page.get_by_text("Change the status").click()
    page.get_by_label("New status").select_option(closed)
    page.get_by_role("button", name="Save the status").click()
    expect(page.locator("h2 + .pill")).to_have_text(closed.title())
    expect(page.get_by_text("May close").or_(page.locator(".projection"))).to_have_count(0)


def test_the_past_of_a_healed_wound_raises_nothing(window, site, nurse, patient):
    wound = patient.scan(2, 410)["wound_id"]
    ok(nurse.patch(f"/wounds/{wound}", json={"status": "healed", "status_at": days_ago(365)}))
    newer = analysis(circle(2), grade=3, model="b")
    reanalysis.reanalyse(site.runtime, Scripted(newer), newer.models, patient.id)
    nurse.scan(2, 400, grade=3, wound_id=wound, patient_id=patient.id)
    old = {"findings": {"osteomyelitis": True}, "examined_at": days_ago(400), "wound_id": wound}
    nurse.submit(f"{patient.path}/examinations", **old)
    page = open_record(window, nurse, patient)
    expect(level(page)).to_have_text("Routine")
    expect(page.locator(".alert")).to_have_count(0)


def test_a_wound_that_is_added_twice_is_one_wound(window, nurse, patient):
    page = window(nurse)
    for onset in "", "2024-07-01":
        page.goto(f"/app{patient.path}")
        page.get_by_text("Add a wound").click()
        form = page.locator("details[open]")
        form.get_by_label("Which foot").select_option("left")
        form.get_by_label("Which part").select_option("heel")
        form.get_by_label("Onset").fill(onset)
        form.get_by_role("button").click()
        expect(level(page)).to_have_text("Monitor")
        expect(page.locator(".notice")).to_be_visible()
    assert [it["onset"] for it in nurse.read(f"{patient.path}/wounds")] == ["2024-07-01"]


def test_figures_agree_on_every_page(window, nurse, patient):
    wound = patient.wound()
    patient.scan(10, 29, wound_id=wound)
    unmeasured = patient.scan(analysis(circle(4), scaled=False), 14, wound_id=wound)
    page, compare = window(nurse), f"/app/wounds/{wound}/compare"
    page.goto(compare)
    expect(page.get_by_label("On the right")).to_have_value(unmeasured["id"])
    expect(page.get_by_label("On the left")).not_to_have_value(unmeasured["id"])
    expect(page.locator("main")).not_to_contain_text("No change")

    latest = patient.scan(5.003, 1, wound_id=wound)
    page.goto(f"/app/scans/{latest['id']}/review")
    likely = page.locator("#area-note").inner_text()
    assert " to " in likely
    for address in compare, f"/app{patient.path}":
        page.goto(address)
        expect(page.locator("main")).to_contain_text(likely)
        expect(page.locator("main")).to_contain_text("49% smaller")
        expect(page.locator("main")).not_to_contain_text("50% smaller")
