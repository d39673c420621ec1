from uuid import UUID

from solewatch.accounts.routing import CurrentCall, Paged, closed_router
from solewatch.care import examinations, messages, wounds
from solewatch.care.schemas import MessageView, NewMessage, Plan
from solewatch.fields import Page
from solewatch.wounds.schemas import (
    ExaminationView,
    NewExamination,
    NewTreatment,
    NewWound,
    WoundChange,
    WoundView,
)

router = closed_router("Care")


@router.post("/patients/{patient_id}/wounds", status_code=201)
def open_wound(call: CurrentCall, patient_id: UUID, new: NewWound) -> WoundView:
    return wounds.open_wound(call, patient_id, new)


@router.get("/patients/{patient_id}/wounds")
def list_wounds(call: CurrentCall, patient_id: UUID) -> list[WoundView]:
    return wounds.list_wounds(call, patient_id)


@router.get("/wounds/{wound_id}")
def get_wound(call: CurrentCall, wound_id: UUID) -> WoundView:
    return wounds.get(call, wound_id)


@router.patch("/wounds/{wound_id}")
def change_wound(call: CurrentCall, wound_id: UUID, change: WoundChange) -> WoundView:
    """Only a clinician closes a wound or resets its baseline."""
    return wounds.change(call, wound_id, change)


@router.delete("/wounds/{wound_id}", status_code=204)
def delete_wound(call: CurrentCall, wound_id: UUID) -> None:
    """Remove a wound that was entered by mistake and has no scans."""
    wounds.remove(call, wound_id)


@router.post("/wounds/{wound_id}/events", status_code=201)
def add_treatment(call: CurrentCall, wound_id: UUID, new: NewTreatment) -> WoundView:
    """Growth across a debridement raises no alert."""
    return wounds.add_treatment(call, wound_id, new)


@router.delete("/wounds/{wound_id}/events/{event_id}", status_code=204)
def delete_event(call: CurrentCall, wound_id: UUID, event_id: UUID) -> None:
    """Remove a treatment or a change of status that was entered by mistake."""
    wounds.remove_event(call, wound_id, event_id)


@router.put("/patients/{patient_id}/plan")
def set_plan(call: CurrentCall, patient_id: UUID, plan: Plan) -> Plan:
    return wounds.set_plan(call, patient_id, plan)


@router.post("/patients/{patient_id}/examinations", status_code=201)
def record_examination(call: CurrentCall, patient_id: UUID, new: NewExamination) -> ExaminationView:
    """One form gives Wagner, SINBAD, Texas, the infection grade, the ABI class and Charcot."""
    return examinations.record(call, patient_id, new)


@router.get("/patients/{patient_id}/examinations")
def list_examinations(call: CurrentCall, patient_id: UUID) -> list[ExaminationView]:
    """Oldest first."""
    return examinations.list_examinations(call, patient_id)


@router.delete("/examinations/{examination_id}", status_code=204)
def void_examination(call: CurrentCall, examination_id: UUID) -> None:
    """Set aside an examination that was entered by mistake. Its alerts go with it."""
    examinations.void(call, examination_id)


@router.post("/patients/{patient_id}/messages", status_code=201)
def send_message(call: CurrentCall, patient_id: UUID, new: NewMessage) -> MessageView:
    return messages.send(call, patient_id, new.text)


@router.get("/patients/{patient_id}/messages")
def list_messages(call: CurrentCall, patient_id: UUID, paging: Paged) -> Page[MessageView]:
    """Newest first."""
    return messages.list_messages(call, patient_id, paging)
