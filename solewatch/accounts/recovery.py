"""Changing a password, and resetting a forgotten one."""

import hashlib
from contextlib import suppress

from sqlalchemy import update

from solewatch.accounts import logins, service, throttle, tokens
from solewatch.accounts.passwords import hash_password
from solewatch.accounts.schemas import PasswordChange, Reset, ResetLink
from solewatch.accounts.tables import User
from solewatch.audit import service as audit
from solewatch.clinic import Call, Clinic, Work
from solewatch.db import now
from solewatch.errors import Problem
from solewatch.notifications.events import notify


def change_password(call: Call, change: PasswordChange) -> None:
    user = logins.confirm_password(call, change.current_password.get_secret_value())
    user.password_hash = hash_password(change.new_password.get_secret_value())
    service.end_logins(call, user, keep=call.actor.login_id)
    audit.record(call, "password.change", subject_id=user.id)


def request_reset(work: Work, username: str, address: str) -> None:
    """Answers alike whether or not the account exists."""
    if not work.clinic.settings.smtp_host:
        raise Problem("no_mail", "This clinic sends no mail. Ask its staff for a reset link.", 409)
    throttle.RESET_REQUESTS.spend(work, address)
    user = service.find(work, username)
    if user and user.active:
        with suppress(Problem):
            throttle.RESET_MAILS.spend(work, user.id)
            notify(work, "password_reset", user.id, [user.id])


def reset_link(clinic: Clinic, user: User) -> ResetLink:
    issued_at = now()
    token = tokens.sign(clinic.keyring, "reset", user.id, issued_at, state=_state(user))
    return ResetLink(
        token=token,
        # In the fragment, which browsers keep out of requests, and so out of proxies' logs.
        url=clinic.settings.link(f"/app/reset#{token}"),
        expires_at=issued_at + tokens.LIFETIME["reset"],
    )


def reset_password(work: Work, reset: Reset) -> None:
    signed = tokens.read(work.clinic.keyring, "reset", reset.token)
    user = work.db.get(User, signed[0]) if signed else None
    if signed and user and user.active and signed[1]["state"] == _state(user):
        new_hash = hash_password(reset.new_password.get_secret_value())
        unused = update(User).where(User.id == user.id, User.password_hash == user.password_hash)
        if work.db.scalar(unused.values(password_hash=new_hash).returning(User.id)):
            service.end_logins(work, user)
            audit.record(work, "password.reset", subject_id=user.id, actor_id=user.id)
            return
    raise Problem("invalid_reset_link", "This link has expired or has been used.", 400)


def _state(user: User) -> str:
    """Changes with the password, which makes a link single-use."""
    return hashlib.sha256(f"{user.email} {user.password_hash}".encode()).hexdigest()[:16]
