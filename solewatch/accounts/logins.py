"""Logging in, staying in and logging out.

`log_in` and `refresh` commit for themselves, because what a failure leaves behind (a count, a
revoked login) must outlast the refusal.
"""

from datetime import timedelta

from sqlalchemy import delete, select, update

from solewatch.accounts import passwords, service, tokens
from solewatch.accounts.schemas import Tokens
from solewatch.accounts.tables import Login, User
from solewatch.accounts.throttle import Limit
from solewatch.audit import service as audit
from solewatch.clinic import Actor, Call, Clinic, Work
from solewatch.db import added, now
from solewatch.errors import Problem

_RETRY_GRACE = timedelta(seconds=60)

_GUESSES_HERE = Limit("failed logins", 10, timedelta(minutes=15))
_GUESSES_ANYWHERE = Limit("failed logins for this account", 50)
_GUESSES_FROM_ADDRESS = Limit("failed logins from this address", 500)
_SUCCESSES = Limit("logins", 10**9, timedelta(days=180))


def log_in(clinic: Clinic, username: str, password: str, address: str) -> Login:
    with clinic.work() as work:
        user = service.find(work, username)
        # A new password starts a new count, so a reset ends any lockout.
        account = (user.id, user.password_hash) if user else service.fold(username)
        limits = [(_GUESSES_HERE, (account, address)), (_GUESSES_FROM_ADDRESS, (address,))]
        # Strangers' guesses never shut the owner out of a place they have logged in from.
        if not (user and _SUCCESSES.has_counted(work, user.id, address)):
            limits.append((_GUESSES_ANYWHERE, (account,)))
        for limit, who in limits:
            limit.spend(work, *who)

    right = passwords.matches(password, user.password_hash if user else None)
    with clinic.work() as work:
        if user and right and user.active:
            for limit, who in limits:
                limit.refund(work, *who)
            _SUCCESSES.spend(work, user.id, address)
            audit.record(work, "login", actor_id=user.id)
            return added(work.db, Login(user_id=user.id))
        if user:
            audit.record(work, "login.failed", subject_id=user.id)
    raise unauthorized("invalid_credentials", "The username or password is wrong.")


def refresh(clinic: Clinic, token: str) -> Login:
    if signed := tokens.read(clinic.keyring, "refresh", token):
        login_id, generation = signed[0], signed[1]["gen"]
        with clinic.work() as work:
            newest = update(Login).where(Login.id == login_id, Login.generation == generation)
            work.db.execute(newest.values(generation=generation + 1, refreshed_at=now()))
            if login := work.db.get(Login, login_id):
                if login.generation == generation + 1 and now() - login.refreshed_at < _RETRY_GRACE:
                    return login
                # Two parties hold this login's tokens, and either may be the thief.
                work.db.delete(login)
                audit.record(work, "login.token_reused", subject_id=login.user_id)
    raise unauthorized("invalid_token", "The refresh token is no longer valid. Log in again.")


def issue_tokens(clinic: Clinic, login: Login) -> Tokens:
    keyring = clinic.keyring
    return Tokens(
        access_token=tokens.sign(keyring, "access", login.id, now()),
        refresh_token=tokens.sign(
            keyring, "refresh", login.id, login.refreshed_at, gen=login.generation
        ),
        expires_in=int(tokens.LIFETIME["access"].total_seconds()),
    )


def authenticate(clinic: Clinic, token: str, kind: tokens.Kind = "access") -> Actor:
    """Asks the database each time, so that a logout or a disabled account takes effect at once."""
    if signed := tokens.read(clinic.keyring, kind, token):
        query = select(User.id, User.role, User.name, Login.id).join(Login)
        with clinic.engine.connect() as connection:
            if found := connection.execute(query.where(Login.id == signed[0], User.active)).first():
                return Actor(*found)
    raise unauthorized("invalid_token", "Send a valid access token as `Authorization: Bearer`.")


def confirm_password(call: Call, password: str) -> User:
    """Guards changes that a borrowed phone must not make. Call it before any write."""
    user = call.db.get_one(User, call.actor.id)
    with call.clinic.work() as work:
        _GUESSES_HERE.spend(work, user.id)
    if not passwords.matches(password, user.password_hash):
        raise Problem("wrong_password", "The current password is wrong.", 403)
    with call.clinic.work() as work:
        _GUESSES_HERE.refund(work, user.id)
    return user


def log_out(call: Call) -> None:
    call.db.execute(delete(Login).where(Login.id == call.actor.login_id))
    audit.record(call, "logout")


def forget_expired(work: Work) -> None:
    work.db.execute(delete(Login).where(Login.refreshed_at < now() - tokens.LIFETIME["refresh"]))


def unauthorized(code: str, message: str) -> Problem:
    return Problem(code, message, 401, {"WWW-Authenticate": "Bearer"})
