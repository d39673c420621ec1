"""One's own email address, password and login."""

from fastapi import Response

from solewatch.accounts import logins, recovery
from solewatch.accounts.routing import CurrentCall
from solewatch.accounts.schemas import AccountChange, PasswordChange
from solewatch.patients import service as patients
from solewatch.web import cookies
from solewatch.web.page import CurrentPage
from solewatch.web.routing import page_router

router = page_router()


@router.get("/account")
def account_page(page: CurrentPage, call: CurrentCall) -> Response:
    me = patients.me(call)
    return page.show("account", me=me, patient=me.patient_id and patients.get(call, me.patient_id))


@router.post("/account/name")
@router.post("/account/email")
def change_account(page: CurrentPage, call: CurrentCall) -> Response:
    patients.change_account(call, page.typed.parsed(AccountChange))
    return page.back("Saved.")


@router.post("/account/password")
def change_password(page: CurrentPage, call: CurrentCall) -> Response:
    recovery.change_password(call, page.typed.parsed(PasswordChange))
    return page.back("Your password is changed, and your other devices are logged out.")


@router.post("/logout")
def log_out(page: CurrentPage, call: CurrentCall) -> Response:
    logins.log_out(call)
    response = page.go("/app/login", "You are logged out.")
    cookies.clear(page.request, response, "login")
    return response
