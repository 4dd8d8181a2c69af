"""Schemathesis on every operation. WHITEBOARD_TEST_EXAMPLES makes it look harder."""

import os
from urllib.parse import quote

import schemathesis
from hypothesis import HealthCheck, Phase, assume, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from tests.serving import TOKEN, bearer
from tests.sessions import STOCK

EXAMPLES = int(os.environ.get("WHITEBOARD_TEST_EXAMPLES", "3"))
CHECKS = [not_a_server_error, status_code_conformance, response_schema_conformance]


def test_no_request_gets_a_server_error_or_an_undocumented_answer(api):
    session = api.ended(api.start())["id"]
    # Without real ids, most requests would get no further than a 404.
    real = {
        "session_id": session,
        "card_id": f"{session}.report",
        "stock": STOCK,
        "subject": STOCK,
        "analyst": "valuation",
        "ticket_id": api.ok("GET", "/api/tickets")[0]["id"],
    }
    schema = schemathesis.openapi.from_dict(api.ok("GET", "/openapi.json"))
    operations = [result.ok() for result in schema.get_all_operations()]
    assert len(operations) > 40
    for operation in operations:
        # An open stream never ends. test_events.py covers them.
        if not operation.path.endswith("/events"):
            try_out(api, operation, real)


def try_out(api, operation, real):
    takes_input = operation.body or operation.query or operation.path_parameters
    modes = list(GenerationMode) if takes_input else [GenerationMode.POSITIVE]

    @settings(max_examples=EXAMPLES, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
    @given(st.one_of(operation.as_strategy(generation_mode=mode) for mode in modes), st.booleans())
    def answered_well(case, invented):
        # uvicorn hangs up on an address of 64 KB, before the application sees it.
        assume(len(quote(repr((case.query, case.path_parameters, case.headers)))) < 30_000)
        for part in (case.path_parameters, case.body):
            if isinstance(part, dict) and not invented:
                part.update({name: real[name] for name in part.keys() & real.keys()})
        case.call_and_validate(base_url=api.url, headers=bearer(TOKEN), checks=CHECKS)

    answered_well()
