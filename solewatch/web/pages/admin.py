"""Accounts, caseloads, the audit log and the queue."""

from datetime import date, datetime, time, timedelta
from uuid import UUID

from fastapi import Response
from sqlalchemy import select

from solewatch.accounts import service as accounts
from solewatch.accounts.routing import CurrentCall
from solewatch.accounts.schemas import Account
from solewatch.admin import service as admin
from solewatch.admin.schemas import CaseloadMove, NewStaff, UserChange
from solewatch.clinic import Call, Role
from solewatch.errors import Problem
from solewatch.fields import Input, Line, Paging, PastDay
from solewatch.patients.tables import Patient
from solewatch.web import wording
from solewatch.web.forms import Form, Typed
from solewatch.web.page import CurrentPage, Paged
from solewatch.web.routing import page_router

router = page_router()


class _AccountFilter(Input):
    q: Line | None = None
    role: Role | None = None


class _AuditFilter(Input):
    username: Line | None = None
    action: Line | None = None
    patient_id: UUID | None = None
    first_day: PastDay | None = None
    last_day: PastDay | None = None


@router.get("/admin")
def overview(page: CurrentPage, call: CurrentCall, paging: Paged) -> Response:
    return page.show(
        "admin/overview",
        unattended=admin.unattended(call, paging),
        escalations=admin.escalations(call, Paging(limit=1000)).items,
        clinicians=_clinicians(call),
        queue=admin.queue_health(call),
    )


@router.post("/admin/caseload")
def move_caseload(page: CurrentPage, call: CurrentCall) -> Response:
    moved = admin.move_caseload(call, page.typed.parsed(CaseloadMove))
    return page.back(f"{wording.count(moved.patients, 'patient')} handed over.")


@router.get("/admin/accounts")
def accounts_page(page: CurrentPage, call: CurrentCall, paging: Paged) -> Response:
    wanted = Typed(page.request.query_params).parsed(_AccountFilter)
    found = admin.users(call, wanted.q or "", wanted.role, paging)
    return page.show("admin/accounts", wanted=wanted, found=found)


@router.post("/admin/accounts")
def add_staff(page: CurrentPage, call: CurrentCall) -> Response:
    call.require("admin")
    username = admin.add_staff(call, page.typed.parsed(NewStaff)).username
    return page.show("reset_link", link=admin.reset_link(call, username), username=username)


@router.post("/admin/accounts/change")
def change_account(page: CurrentPage, call: CurrentCall) -> Response:
    account = admin.change_user(call, page.typed["username"], page.typed.parsed(UserChange))
    return page.back(f"The account is {'enabled' if account.active else 'disabled'}.")


@router.post("/admin/accounts/reset-link")
def issue_reset_link(page: CurrentPage, call: CurrentCall) -> Response:
    username = page.typed["username"]
    return page.show("reset_link", link=admin.reset_link(call, username), username=username)


@router.get("/admin/audit")
def audit_page(page: CurrentPage, call: CurrentCall, paging: Paged) -> Response:
    def start_of(day: date | None, days_later: int = 0) -> datetime | None:
        zone = call.clinic.settings.timezone
        return datetime.combine(day + timedelta(days_later), time.min, zone) if day else None

    call.require("admin")
    form = Form("/app/admin/audit", Typed(page.request.query_params))
    try:
        wanted = Typed(page.request.query_params).parsed(_AuditFilter)
        log = admin.audit_log(
            call,
            paging,
            patient_id=wanted.patient_id,
            username=wanted.username,
            action=wanted.action,
            since=start_of(wanted.first_day),
            until=start_of(wanted.last_day, days_later=1),
        )
    except Problem as problem:
        form.problem = problem
        return page.show("admin/audit", problem.status, form=form, log=None)
    subjects = accounts.names(call, [entry.subject_id for entry in log.items])
    listed = Patient.id.in_({entry.patient_id for entry in log.items})
    patients = {
        row.id: row.name for row in call.db.execute(select(Patient.id, Patient.name).where(listed))
    }
    return page.show("admin/audit", form=form, log=log, subjects=subjects, patients=patients)


def _clinicians(call: Call) -> list[Account]:
    return admin.users(call, "", "clinician", Paging(limit=1000)).items
