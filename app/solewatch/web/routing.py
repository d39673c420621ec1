"""Routers whose pages are closed by default, check each form's token, and explain each error."""

import secrets
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool

from solewatch.api.routing import AuthenticatedRoute, TransactionalRoute
from solewatch.core.runtime import Actor
from solewatch.records.accounts import logins
from solewatch.web import cookies, csrf, forms, refusals
from solewatch.web.page import HOME, PageRequest

Handler = Callable[[Request], Coroutine[Any, Any, Response]]


class PageRoute(AuthenticatedRoute):
    async def identify(self, request: Request) -> Actor:
        runtime, token = request.app.state.runtime, cookies.read(request, "login")
        actor = await run_in_threadpool(logins.authenticate, runtime, token, "browser")
        request.state.actor, request.state.csrf_holder = actor, actor.login_id
        await _admit_form(request)
        return actor

    def get_route_handler(self) -> Handler:
        handle = super().get_route_handler()

        async def explained(request: Request) -> Response:
            try:
                return await handle(request)
            except Exception as error:
                return refusals.explain(PageRequest(request), error)

        return explained


class VisitorRoute(TransactionalRoute):
    """For those who have no login yet. Their forms' tokens are derived from a random cookie."""

    def get_route_handler(self) -> Handler:
        handle = super().get_route_handler()

        async def explained(request: Request) -> Response:
            visitor = cookies.read(request, "visitor") or secrets.token_hex(16)
            request.state.csrf_holder = f"visitor {visitor}"
            try:
                await _admit_form(request)
                response = await handle(request)
            except Exception as error:
                response = refusals.explain(PageRequest(request), error)
            cookies.write(request, response, "visitor", visitor)
            return response

        return explained


def page_router() -> APIRouter:
    return APIRouter(prefix=HOME, route_class=PageRoute, include_in_schema=False)


def visitor_router() -> APIRouter:
    return APIRouter(prefix=HOME, route_class=VisitorRoute, include_in_schema=False)


async def _admit_form(request: Request) -> None:
    if request.method not in ("GET", "HEAD"):
        request.state.typed = typed = await forms.read(request)
        csrf.check(request, request.headers.get(csrf.HEADER) or typed[csrf.FIELD])
