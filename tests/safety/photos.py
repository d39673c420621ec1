"""Sends photos and warning signs, and plays the worker. `dice` makes every choice."""

from dataclasses import replace
from datetime import timedelta

from solewatch.worker import chores, reanalysis
from solewatch.workflows.history import scan as scans
from solewatch.workflows.review import corrections
from solewatch.workflows.triage import service as triage
from solewatch.workflows.triage.schemas import RedFlags
from testkit.harness import another_photo
from tests.safety.log import LAY, SIGNS, Photo, Ulcer
from tests.safety.world import Clock, model_result

LEFT, RIGHT = 300, 900
AREAS = (2, 1, 4, 0.4, 8)
MILD = ("mild", "mild", "mild", "grade 2")
ANYTHING = (
    *("mild", "severe", "severe", "gangrene", "no outline", "no outline", "severe, no outline"),
    *("retake", "failed", "two ulcers", "two ulcers, one severe", "unscaled"),
)
_GRADES = {
    "mild": [1],
    "unscaled": [1],
    "grade 2": [2],
    "severe": [3],
    "gangrene": [4],
    "two ulcers": [1, 2],
    "two ulcers, one severe": [1, 3],
}


def rarely(dice, value, one_in=4):
    return value if dice.randrange(one_in) == 0 else None


def some_wound(run, dice):
    return dice.choice(list(run.view.wounds)) if run.view.wounds else None


def some_date(dice):
    return Clock.time - timedelta(days=dice.choice([2, 10, 30, 400]))


def send(run, dice, who, looks, *, backdated=False):
    log, name = run.log, f"photo {len(run.log.photos) + 1}"
    copied = rarely(dice, log.photos and dice.choice(log.photos), 10)
    at = some_date(dice) if backdated else None
    sign = rarely(dice, dice.choice(list(SIGNS)), 6)
    note = rarely(dice, f"Sent with {name}.")
    fields = _wound_answer(run, dice) | {"captured_at": at, "note": note}
    fields |= {sign: True} if sign else {}
    file, photo = copied.file if copied else another_photo(), None
    with run.step(who, "upload", name=name, copy_of=copied or None, **fields) as step:
        step.signs = (sign,) if sign else ()
        fields["patient_id"] = run.patient
        scan = run.world.upload(who, file, name, fields)
        photo = step.photo = Photo(
            id=scan.id,
            patient=run.patient,
            at=at or step.at,
            entered=step.at,
            step=step.number,
            name=name,
            sender=who,
            file=file,
            key=name,
            fields=fields,
            known=log.known(step.at),
            named=_names_a_wound(fields),
            notes=[note] if note else [],
            unread=bool(note) and who in LAY,
            signs=set(step.signs),
        )
        log.photos.append(photo)
    if photo and not rarely(dice, True, 6):
        analyse(run, dice, photo, looks)


def send_again(run, dice, photo):
    """The reply was lost, and the sender changes something before the retry."""
    change = dice.choice(["note", "sign", "wound", "date"])
    fields, sign = dict(photo.fields), dice.choice(list(SIGNS))
    if change == "wound":
        fields = {name: it for name, it in fields.items() if "wound" not in name}
    changes = {
        "note": {"note": f"Added in step {len(run.story)}."},
        "sign": {sign: True},
        "wound": {"wound_id": some_wound(run, dice)},
        "date": {"captured_at": some_date(dice)},
    }[change]
    with run.step(photo.sender, "upload again", photo, **changes) as step:
        fields |= changes
        scan = run.world.upload(photo.sender, photo.file, photo.key, fields)
        run.answered(step, scan)
        news = {name: it for name, it in changes.items() if it and photo.fields.get(name) != it}
        photo.fields, photo.filed_step = photo.fields | news, step.number
        if "note" in news:
            photo.notes.append(news["note"])
            photo.unread = photo.sender in LAY
        elif sign in news:
            step.signs = (sign,)
            photo.signs.add(sign)
            photo.known |= run.log.known(step.at)
        elif news:
            asked = run.call(photo.sender, corrections.list_corrections, run.patient)
            ((name, value),) = news.items()
            waiting = [getattr(it, name) for it in asked if it.status == "waiting"]
            if getattr(scan, name) != value:
                step.written.append((value, waiting))
            elif name == "captured_at":
                photo.at, photo.redated = value, True
            photo.named |= name == "wound_id"


def send_a_broken_file(run, dice):
    who, sign = dice.choice(LAY), dice.choice(list(SIGNS))
    with run.step(who, "upload", file="no photo", sign=sign) as step:
        step.signs = (sign,)
        run.world.upload(who, b"no photo", None, {"patient_id": run.patient, sign: True})


def report(run, dice):
    who, sign = dice.choice([*LAY, *run.clinicians]), dice.choice(list(SIGNS))
    answer = dice.choice([True, False])
    with run.step(who, "report", **{sign: answer}) as step:
        step.signs = (sign,) if answer else ()
        risk = run.call(who, triage.report_symptoms, run.patient, RedFlags(**{sign: answer}))
        step.replies.append((run.patient, risk, None))


def analyse(run, dice, photo, looks=ANYTHING):
    look, area = dice.choice(looks), dice.choice(AREAS)
    with run.step("worker", "analysis", photo, look=look, area=area) as step:
        grades = zip((LEFT, RIGHT), _GRADES.get(look, []), strict=False)
        photo.ulcers = [Ulcer(x, area, grade, grade) for x, grade in grades]
        photo.frame = 3 if look == "severe, no outline" else 0
        photo.retake, photo.scaled = look == "retake", look != "unscaled"
        photo.state, photo.result_step = "failed" if look == "failed" else "done", step.number
        photo.looked_severe = bool(photo.severe)
        seen = model_result(photo.ulcers, photo.frame, scaled=photo.scaled, retake=photo.retake)
        run.world.analyse(photo.id, None if look == "failed" else seen)
        if photo.patient == run.patient:
            run.answered(step, run.call("patient", scans.get, photo.id))


def retry(run, photo):
    with run.step("worker", "retry", photo):
        assert reanalysis.retry(run.world.runtime, [photo.id]) == [photo.id]
        photo.state = "queued"


def reanalyse(run, dice):
    """A new model gives each photo another grade, and may find an ulcer or lose one."""
    model, plans, results = f"model {len(run.story)}", {}, {}
    done = [it for it in run.photos if it.state == "done"]
    for photo in done:
        if photo.file not in plans:
            grade = dice.choice([3, 1, 4])
            ulcers = [replace(it, estimate=grade) for it in photo.ulcers]
            if rarely(dice, True):
                ulcers = [] if ulcers else [Ulcer(LEFT, 2, grade)]
            plans[photo.file] = grade if ulcers or grade >= 3 else 0, ulcers
            results[photo.file] = model_result(ulcers, plans[photo.file][0], model=model)
    shown = {it.name: (plans[it.file][0], len(plans[it.file][1])) for it in done}
    with run.step("worker", "reanalysis", **shown) as step:
        run.world.reanalyse(run.patient, model, results)
        entries = run.world.view(run.patient).entries
        for photo in done:
            grade, ulcers = plans[photo.file]
            # An ulcer first seen in an overtaken photo may be left out.
            outlined = any(it.region_ids for it in entries[photo.id].values())
            if photo.review_step or outlined != bool(ulcers):
                continue
            was = photo.severe or 0
            photo.ulcers = [replace(it, worst=max(was, grade), given=None) for it in ulcers]
            photo.frame = 0 if ulcers else max(was, grade)
            photo.reanalysed, photo.retake, photo.scaled = True, False, True
            photo.looked_severe |= grade >= 3
            step.newly_severe += (photo,) if grade >= 3 and not was else ()


def watch(run):
    with run.step("worker", "watch"):
        chores.watch_patients(run.world.runtime)


def _wound_answer(run, dice):
    answer = dice.choice(["named", "named", "named", "unnamed", "unnamed", "new", "unsure"])
    if answer == "new":
        return {"new_wound_side": "left", "new_wound_site": dice.choice(["heel", "toe"])}
    if answer == "unsure":
        return {"wound_unsure": True}
    return {"wound_id": some_wound(run, dice)} if answer == "named" else {}


def _names_a_wound(fields):
    return bool(fields.get("wound_id") or fields.get("new_wound_side"))
