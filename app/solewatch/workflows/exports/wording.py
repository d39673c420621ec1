"""How the exports put codes, grades and scores into words."""

from datetime import date

from solewatch.clinical.examination import Range, Texas
from solewatch.records.wounds.schemas import WoundView
from solewatch.workflows.history.schemas import HistoryEntry

DISCLAIMER = "Decision support for research and pilots. Not a medical device."

GRADE_SOURCES = {
    "clinician": "given by a clinician",
    "examination": "from an examination",
    "model": "estimated from the photo by a model",
}


def words(code: str) -> str:
    return code.replace("_", " ")


def day(on: date) -> str:
    return f"{on.day} {on:%b %Y}"


def place(wound: WoundView) -> str:
    if wound.side and wound.site:
        return f"{wound.side} {wound.site}".capitalize()
    if wound.side:
        return f"{wound.side} foot".capitalize()
    return f"{wound.site}, side not recorded".capitalize() if wound.site else "Site not recorded"


def wagner(entry: HistoryEntry) -> str | None:
    if entry.wagner_grade is None:
        return None
    return f"{entry.wagner_grade} or worse" if entry.wagner_or_worse else str(entry.wagner_grade)


def span(score: Range) -> str:
    if score.at_least == score.at_most:
        return str(score.at_least)
    return f"{score.at_least} to {score.at_most}"


def texas(score: Texas) -> str:
    grade = "not assessed" if score.grade is None else score.grade
    return score.label or f"grade {grade}, stage {' or '.join(score.stages)}"
