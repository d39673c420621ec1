import pytest

from solewatch.accounts.routing import CurrentCall, closed_router


def test_an_async_route_that_takes_a_transaction_is_refused():
    async def never_committed(call: CurrentCall) -> None: ...

    with pytest.raises(TypeError, match="no async route would commit"):
        closed_router("Test").post("/test")(never_committed)
