"""Reviews photos, and corrects where and how they are filed."""

from dataclasses import replace

from solewatch.core.fields import Paging
from solewatch.workflows.care import messages
from solewatch.workflows.review import corrections, filing, service
from solewatch.workflows.review.schemas import (
    CorrectionDecision,
    Move,
    NewCorrection,
    NewReview,
    NewScale,
    Placement,
    Voiding,
)
from tests.safety.log import CLINICIANS, Ulcer
from tests.safety.photos import AREAS, LEFT, RIGHT, rarely, some_date, some_wound
from tests.safety.world import outline

CHANGES = ("grade", "grade", "redraw", "erase", "erase one", "draw another", "closed", "place")


def review(run, dice, photo, change="keep"):
    who, ulcers = dice.choice(run.clinicians), photo.ulcers
    if photo.state == "failed" or (change == "draw another" and not ulcers):
        change = "redraw"
    drawn = {
        "redraw": [replace(it, area=dice.choice(AREAS)) for it in ulcers]
        or [Ulcer(LEFT, 2, photo.frame or None, photo.frame)],
        "erase": [],
        "closed": [],
        "erase one": ulcers[:-1],
        "draw another": [*ulcers[:1], *[Ulcer(LEFT + RIGHT - it.x, 1, None) for it in ulcers[:1]]],
    }.get(change)
    if change == "draw another" and ulcers[1:]:
        drawn = ulcers
    left = ulcers if drawn is None else drawn
    needs_grade = photo.severe and not (ulcers or left) and not rarely(dice, True)
    grade = dice.choice([1, 2, 3, 4, 0] if left else [0, 0, 3, 4])
    if not (change == "grade" or needs_grade or (drawn is not None and rarely(dice, True))):
        grade = None
    given = {
        "wound_id": some_wound(run, dice) if change in ("closed", "place") else None,
        "message": rarely(dice, f"Reply {len(run.story)}."),
    }
    if change == "closed" and given["wound_id"]:
        grade, given["wound_closed"] = grade and 0, dice.choice([True, None])
    by_region = {1: grade, 2: dice.choice([1, 3])} if grade is not None and left[1:] else {}
    given |= {"region_grades": by_region} if by_region else {"wagner_grade": grade}
    read = rarely(dice, [it for it in run.photos if it.unread], 3) or []
    with run.step(who, "review", photo, change=change, read=read or None, **given) as step:
        new = NewReview(
            version=run.view.scans[photo.id].version,
            regions=drawn and [{"outline": outline(it)} for it in drawn],
            notes_read=[it.id for it in read],
            **given,
        )
        run.answered(step, run.call(who, service.review, photo.id, new))
        step.regraded = grade is not None or drawn is not None
        photo.frame = 0 if left or ulcers else photo.frame
        photo.ulcers, photo.state, photo.review_step = left, "done", step.number
        if grade is not None or drawn == [] or (drawn and photo.given == 0):
            photo.given = None if by_region else grade
        for number, ulcer in enumerate(left if grade is not None else [], 1):
            ulcer.given = by_region.get(number, grade)
        photo.named |= bool(ulcers or new.wound_id)
        photo.found_closed |= change == "closed"
        for it in (photo, *read):
            it.unread = False
        if new.message:
            step.written.append((new.message, _messages(run)))


def correct(run, dice, who, photo, kind=None):
    """By the direct routes, which refuse a patient or carer wherever a clinician must decide."""
    asked = _some_correction(run, dice, photo, kind)
    shown = asked.model_dump(exclude_none=True, exclude={"scan_id", "kind"})
    signs_too = dice.choice([False, True]) if who in CLINICIANS else False
    if asked.kind == "withdraw_photo":
        shown["signs_too"] = signs_too
        act = filing.void, Voiding(reason="A mistake", red_flags_too=signs_too)
    elif asked.scale:
        act = service.set_scale, NewScale(**dict(asked.scale))
    else:
        act = filing.place, Placement(**shown or {"wound_id": None})
    with run.step(who, asked.kind, photo, **shown) as step:
        run.answered(step, run.call(who, act[0], photo.id, act[1]))
        _applied(step, asked, signs_too)


def ask(run, dice, who, photo, kind=None):
    asked = _some_correction(run, dice, photo, kind)
    if (wound_id := some_wound(run, dice)) and rarely(dice, True, 8):
        asked, photo = NewCorrection(kind="remove_wound", wound_id=wound_id), None
    shown = asked.model_dump(exclude_none=True, exclude={"scan_id"})
    with run.step(who, "correction", photo, **shown) as step:
        reply = run.call(who, corrections.request, run.patient, asked)
        step.waits = reply.status == "waiting"
        if step.waits:
            run.asked[reply.id] = photo, asked
        elif photo:
            _applied(step, asked)


def decide(run, dice):
    who, id = dice.choice(run.clinicians), dice.choice(list(run.asked))
    photo, asked = run.asked[id]
    decision = CorrectionDecision(accept=not rarely(dice, True), message=f"On {len(run.story)}.")
    with run.step(who, "decision", photo, of=asked.kind, accept=decision.accept) as step:
        run.call(who, corrections.decide, id, decision)
        del run.asked[id]
        if decision.accept and photo in run.photos:
            _applied(step, asked)
        step.written.append((decision.message, _messages(run)))


def restore(run, who, photo):
    with run.step(who, "restore", photo) as step:
        run.answered(step, run.call(who, filing.restore, photo.id))
        photo.voided = photo.signs_voided = False
        photo.filed_step = step.number


def move(run, dice, photo):
    """To a second patient, or back."""
    who = dice.choice(run.clinicians)
    if len(run.oracles) == 1:
        run.follow(run.world.enrol(*run.clinicians), run.clinicians)
    target = next(it for it in run.oracles if it != photo.patient)
    wound_id = rarely(dice, some_wound(run, dice), 2) if target == run.patient else None
    new = Move(patient_id=target, wound_id=wound_id, examinations_too=not rarely(dice, True))
    with run.step(who, "move", photo, wound=wound_id, examinations=new.examinations_too) as step:
        run.answered(step, run.call(who, filing.move, photo.id, new))
        photo.patient, photo.filed_step = target, step.number
        photo.named |= bool(wound_id)
        photo.known |= {it.reason for it in run.log.marks}
        for found in (it for it in run.log.examinations if it.photo is photo):
            if new.examinations_too:
                found.patient, found.wound, found.step = target, None, step.number
            else:
                found.photo = None


def _some_correction(run, dice, photo, kind):
    kinds = ["change_wound", "change_date", "withdraw_photo"]
    kind = kind or dice.choice(kinds + ["change_scale"] * bool(photo.ulcers))
    wound_id, length_mm = some_wound(run, dice), dice.choice([100, 25, 50])
    given = {
        "change_wound": {"wound_id": None if rarely(dice, True) else wound_id},
        "change_date": {"captured_at": some_date(dice)},
        "change_scale": {"scale": {"start": (0, 0), "end": (500, 0), "length_mm": length_mm}},
    }.get(kind, {})
    if kind == "change_wound" and photo.ulcers[1:] and wound_id and dice.choice([False, True]):
        given = {"regions": [{"id": dice.choice([1, 2]), "wound_id": wound_id}]}
    return NewCorrection(kind=kind, scan_id=photo.id, **given)


def _applied(step, asked, signs_too=False):
    photo = step.photo
    photo.filed_step = step.number
    photo.named |= bool(asked.wound_id or asked.regions)
    if asked.captured_at:
        photo.at, photo.redated = asked.captured_at, True
    if asked.kind == "withdraw_photo":
        photo.voided, photo.signs_voided = True, signs_too


def _messages(run):
    page = run.call("patient", messages.list_messages, run.patient, Paging())
    return " ".join(it.text for it in page.items)
