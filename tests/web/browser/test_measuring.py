"""Measuring by hand, and a slip in the ruler's distance."""

from playwright.sync_api import expect

from solewatch.analysis import geometry
from testkit.harness import analysis, circle
from tests.web.browser.phone import PHONE
from tests.web.browser.reviewing import confirm, drag, open_review, saved


def test_a_size_by_hand_reaches_both_charts(window, audit, nurse, patient):
    patient.scan(5, days=7, wound_id=nurse.wound(patient))
    page = window(nurse)
    page.goto(f"/app{patient.path}")
    page.get_by_text("Measure by hand").click()
    page.get_by_label("Length (cm)").fill("3")
    page.get_by_label("Depth (cm").fill("0.4")
    page.get_by_role("button", name="Record the size").click()
    expect(page.get_by_role("alert")).to_contain_text("Give the length and the width")
    page.get_by_label("Width (cm)").fill("2")
    page.get_by_role("button", name="Record the size").click()

    phone = window(patient, **PHONE)
    phone.goto(f"/app{patient.path}/history")
    for it in (page, phone):
        expect(it.get_by_text("by hand, 3 × 2 cm, 0.4 cm deep")).to_be_visible()
        expect(it.locator(".chart > svg .curve")).to_have_count(2)
        assert audit(it) == []


def test_500_typed_for_50_is_asked_about_and_the_default_button_does_not_say_yes(
    window, nurse, patient
):
    scan = patient.scan(analysis(circle(2.87), scaled=False), wound_id=nurse.wound(patient))
    page = open_review(window, nurse, scan)
    page.keyboard.press("r")
    for x in (350, 850):
        drag(page, [[x, 450]])
    page.get_by_label("Distance between the two points").fill("500")
    expect(page.locator("#effects")).to_contain_text("scale looks wrong")
    confirm(page)
    expect(page.locator("#scale_doubtful")).to_contain_text("a size that no foot has")
    expect(page.locator("#saved-ruler")).to_be_attached()
    expect(page.get_by_text("Two points, 500 mm apart")).to_be_visible()

    page.get_by_role("button", name="Confirm, open record").click()
    page.get_by_role("link", name="Check the scale").click()
    page.get_by_label("I have checked").check()
    page.get_by_label("Depth by probe").fill("0.3")
    confirm(page)
    after = saved(nurse, scan)
    assert (after["scale_doubtful"], after["placement"][0]["depth_cm"]) == (False, 0.3)


def test_the_ticks_that_were_read_are_shown_and_can_be_hidden(window, audit, nurse, patient):
    marked = analysis(circle(2))
    ticks = [((300 + 10 * n, 700), (300 + 10 * n, 730 if n % 5 else 750)) for n in range(31)]
    scale = marked.scale.model_copy(update={"method": "ruler", "ticks": ticks})
    scan = patient.scan(geometry.rescaled(marked, scale), wound_id=nurse.wound(patient))
    page = open_review(window, nurse, scan)
    expect(page.get_by_text("Ruler in the photo")).to_be_visible()
    expect(page.locator("#ticks polyline")).to_have_count(31)
    expect(page.locator("#ticks")).to_be_visible()
    assert audit(page) == []
    page.get_by_label("Ruler's ticks: 30 mm").uncheck()
    expect(page.locator("#ticks")).to_be_hidden()
