"""Schemathesis calls every route as each role, with made-up input and the ids of real records."""

import os

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.api.test_access import ALLOWED, World

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "4"))
CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]
MODES = schemathesis.GenerationMode


@pytest.fixture(scope="module")
def schema(site):
    return schemathesis.openapi.from_dict(site.app.openapi())


@pytest.fixture(scope="module")
def shared_world(site):
    return World(site)


@pytest.mark.parametrize("route", ALLOWED)
def test_no_server_error_and_no_reply_outside_the_document(site, schema, shared_world, route):
    method, path = route.split()
    operation = schema[path][method]
    world = shared_world if method == "GET" else World(site)
    cases = st.one_of([operation.as_strategy(generation_mode=mode) for mode in MODES])

    @settings(
        max_examples=EXAMPLES, suppress_health_check=list(HealthCheck), phases=[Phase.generate]
    )
    @given(cases, st.booleans())
    def check(case, made_up_ids):
        if case.path_parameters and not made_up_ids:
            case.path_parameters |= {
                k: v for k, v in world.ids.items() if k in case.path_parameters
            }
        if isinstance(case.query, dict):
            case.query.pop("wait", None)  # no worker runs here
        for role in ("nurse", "carer", "patient", "admin"):
            token = world.people[role].headers["Authorization"]
            reply = case.call(app=site.app, headers={"Authorization": token})
            case.validate_response(reply, checks=CHECKS)

    check()
