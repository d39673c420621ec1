from uuid import UUID

from solewatch.accounts.routing import CurrentCall, closed_router
from solewatch.care import team

router = closed_router("Patients")


@router.put("/patients/{patient_id}/care-team/{username}", status_code=204)
def add_clinician(call: CurrentCall, patient_id: UUID, username: str) -> None:
    team.add(call, patient_id, "clinician", username)


@router.delete("/patients/{patient_id}/care-team/{username}", status_code=204)
def remove_clinician(call: CurrentCall, patient_id: UUID, username: str) -> None:
    team.remove(call, patient_id, "clinician", username)


@router.put("/patients/{patient_id}/carers/{username}", status_code=204)
def add_carer(call: CurrentCall, patient_id: UUID, username: str) -> None:
    """Let a carer upload and read. Staff do this only to record the patient's consent."""
    team.add(call, patient_id, "carer", username)


@router.delete("/patients/{patient_id}/carers/{username}", status_code=204)
def remove_carer(call: CurrentCall, patient_id: UUID, username: str) -> None:
    team.remove(call, patient_id, "carer", username)
