from fastapi import Response

from solewatch.errors import not_found
from solewatch.web.routing import page_router

router = page_router()


@router.get("/{anything:path}")
async def no_such_page() -> Response:
    raise not_found("page")
