"""Any other address under /app."""

from fastapi import Response

from solewatch.errors import not_found
from solewatch.web.page import CurrentPage, ours
from solewatch.web.routing import page_router

router = page_router()


@router.get("/{anything:path}")
async def no_such_page(page: CurrentPage) -> Response:
    path = page.request.url.path
    if path.endswith("/") and (trimmed := ours(path.rstrip("/"))):
        return page.go(trimmed)
    raise not_found("page")
