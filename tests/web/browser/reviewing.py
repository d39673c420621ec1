"""Works the review screen as a clinician would."""

from playwright.sync_api import expect


def on_screen(page, points):
    """Where points of the photo are in the window."""
    return page.evaluate(
        """points => points.map(([x, y]) => {
            const at = new DOMPoint(x, y).matrixTransform(canvas.getScreenCTM());
            return [at.x, at.y];
        })""",
        points,
    )


def drag(page, points):
    first, *rest = on_screen(page, points)
    page.mouse.move(*first)
    page.mouse.down()
    for point in rest:
        page.mouse.move(*point)
    page.mouse.up()


def open_review(window, nurse, scan, **options):
    page = window(nurse, **options)
    page.goto(f"/app/scans/{scan['id']}/review")
    return page


def confirm(page):
    page.keyboard.press("Control+Enter")
    expect(page.locator(".notice")).to_contain_text("The review is saved")


def saved(nurse, scan):
    return nurse.read(f"/scans/{scan['id']}")
