import pytest

from solewatch.api.routing import UserTx, closed_router


def test_an_async_route_that_takes_a_transaction_is_refused():
    async def never_committed(tx: UserTx) -> None: ...

    with pytest.raises(TypeError, match="no async route would commit"):
        closed_router("Test").post("/test")(never_committed)
