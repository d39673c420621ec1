from solewatch.accounts.routing import closed_router

router = closed_router("Exports")
