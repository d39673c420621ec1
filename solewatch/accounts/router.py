from typing import Annotated, Literal

from fastapi import Form

from solewatch.accounts import logins, recovery
from solewatch.accounts.routing import (
    Address,
    CurrentCall,
    CurrentClinic,
    PublicWork,
    closed_router,
    public_router,
)
from solewatch.accounts.schemas import PasswordChange, Reset, ResetRequest, Tokens
from solewatch.errors import Problem

public = public_router("Accounts")
router = closed_router("Accounts")


@public.post("/auth/token")
def get_tokens(
    clinic: CurrentClinic,
    address: Address,
    grant_type: Annotated[Literal["password", "refresh_token"], Form()] = "password",
    username: Annotated[str, Form(description="Or the email address")] = "",
    password: Annotated[str, Form(json_schema_extra={"format": "password"})] = "",
    refresh_token: Annotated[str, Form()] = "",
) -> Tokens:
    """Log in, or trade a refresh token for a new pair. A trade may be retried for 60 s."""
    if grant_type == "refresh_token":
        return logins.issue_tokens(clinic, logins.refresh(clinic, refresh_token))
    if not (username and password):
        raise Problem("invalid_input", "Send `username` and `password` as form fields.")
    return logins.issue_tokens(clinic, logins.log_in(clinic, username, password, address))


@router.post("/auth/logout", status_code=204)
def log_out(call: CurrentCall) -> None:
    """Revoke this login's access and refresh tokens."""
    logins.log_out(call)


@router.post("/auth/password", status_code=204)
def change_password(call: CurrentCall, change: PasswordChange) -> None:
    """Also logs out every other device."""
    recovery.change_password(call, change)


@public.post("/auth/reset-requests", status_code=204)
def request_password_reset(work: PublicWork, address: Address, request: ResetRequest) -> None:
    """Mail a one-time link, if there is such an account."""
    recovery.request_reset(work, request.username, address)


@public.post("/auth/reset", status_code=204)
def reset_password(work: PublicWork, reset: Reset) -> None:
    """Set a password with the token from a one-time link, and log out every device."""
    recovery.reset_password(work, reset)
