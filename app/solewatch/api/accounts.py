"""/auth: tokens and passwords."""

from typing import Annotated, Literal

from fastapi import Form

from solewatch.api.routing import (
    Address,
    CurrentRuntime,
    PublicTx,
    UserTx,
    closed_router,
    public_router,
)
from solewatch.errors import Problem
from solewatch.records.accounts import logins, recovery
from solewatch.records.accounts.schemas import PasswordChange, Reset, ResetRequest, Tokens

public = public_router("Accounts")
router = closed_router("Accounts")


@public.post("/auth/token")
def get_tokens(
    runtime: CurrentRuntime,
    address: Address,
    grant_type: Annotated[Literal["password", "refresh_token"], Form()] = "password",
    username: Annotated[str, Form(description="Or the email address")] = "",
    password: Annotated[str, Form(json_schema_extra={"format": "password"})] = "",
    refresh_token: Annotated[str, Form()] = "",
) -> Tokens:
    """Log in, or trade a refresh token for a new pair. A trade may be retried for 60 s."""
    if grant_type == "refresh_token":
        return logins.issue_tokens(runtime, logins.refresh(runtime, refresh_token))
    if not (username and password):
        raise Problem("invalid_input", "Send `username` and `password` as form fields.")
    return logins.issue_tokens(runtime, logins.log_in(runtime, username, password, address))


@router.post("/auth/logout", status_code=204)
def log_out(tx: UserTx) -> None:
    """Revoke this login's access and refresh tokens."""
    logins.log_out(tx)


@router.post("/auth/password", status_code=204)
def change_password(tx: UserTx, change: PasswordChange) -> None:
    """Also logs out every other device."""
    recovery.change_password(tx, change)


@public.post("/auth/reset-requests", status_code=204)
def request_password_reset(tx: PublicTx, address: Address, request: ResetRequest) -> None:
    """Mail a one-time link, if there is such an account."""
    recovery.request_reset(tx, request.username, address)


@public.post("/auth/reset", status_code=204)
def reset_password(tx: PublicTx, reset: Reset) -> None:
    """Set a password with the token from a one-time link, and log out every device."""
    recovery.reset_password(tx, reset)
