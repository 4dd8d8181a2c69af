import asyncio
import os

from mcp import Client, StdioServerParameters

from tests.serving import COMMAND
from tests.sessions import AS_OF, RIGHT, STOCK, WRONG
from whiteboard.app import App
from whiteboard.operations import research
from whiteboard.settings import load
from whiteboard.web.mcp import create_server


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content or result.content[0].text


def test_a_real_client_completes_a_session_and_checks_figures(run):
    program = StdioServerParameters(
        command=COMMAND[0], args=[*COMMAND[1:], "mcp", "--model", "rules"], env=dict(os.environ)
    )

    async def use():
        async with Client(program) as client:
            order = {"subject": "示例精工", "as_of": AS_OF, "idempotency_key": "k"}
            session = (await call(client, "start_session", **order))["id"]
            assert (await call(client, "wait_for_session", session_id=session))["status"] == "completed"
            assert (await call(client, "start_session", **order))["id"] == session
            assert "示例精工" in await call(client, "read_report", session_id=session)
            checked = await call(client, "check_figures", text=RIGHT + WRONG, stock=STOCK, as_of=AS_OF)
            assert [figure["status"] for figure in checked["figures"]] == ["verified", "contradicted"]
            assert (await call(client, "get_pack", stock=STOCK, as_of=AS_OF))["facts"]
            assert (await call(client, "search_stocks", text="精工"))["result"][0]["code"] == STOCK
            assert (await call(client, "search_documents", query="示例精工"))["result"]
            return session, (await call(client, "list_sessions"))["result"]

    session, listed = asyncio.run(use())
    assert [each["id"] for each in listed] == [session] == [each["id"] for each in run("sessions", "--json")]


def test_a_tool_says_why_it_refuses_and_a_stopped_session_goes_on():
    async def use(app):
        left = research.research(app, STOCK, as_of=AS_OF)
        async with Client(create_server(app)) as client:
            for arguments, cause in (
                ({"subject": "609999"}, "no stock"),
                ({"asof": AS_OF}, "asof"),
                ({"data": "sample"}, "data"),
                ({"model": "hosted_vllm/unnamed"}, "settings name"),
                ({"max_tokens": 10**9}, "max_tokens"),
                ({"kind": "debate", "question": "为什么？"}, "takes no question"),
            ):
                refused = await client.call_tool("start_session", {"subject": STOCK} | arguments)
                assert refused.is_error and cause in refused.content[0].text
            assert (await call(client, "cancel_session", session_id=left))["status"] == "cancelled"
            await call(client, "continue_session", session_id=left)
            assert (await call(client, "wait_for_session", session_id=left))["status"] == "completed"

    with App(load(model="rules", lang="en")) as app:
        asyncio.run(use(app))
        assert len(app.board.sessions()) == 1
