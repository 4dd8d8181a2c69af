import pytest
from playwright.sync_api import expect, sync_playwright

from tests.servers import program
from tests.serving import TOKEN, api, serve  # noqa: F401

QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync"  # noqa: E501

expect.set_options(timeout=30_000)


# Playwright holds the thread's event loop while it is open, which tests elsewhere need.
@pytest.fixture(scope="module")
def chromium():
    path = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET.split())


@pytest.fixture
def visit(chromium):
    """Log in to a server and open a page. A script error or an outside request fails the test."""
    context, faults, origins = chromium.new_context(viewport={"width": 1400, "height": 900}), [], ["file:"]
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    context.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    context.on(
        "request", lambda request: request.url.startswith(tuple(origins)) or faults.append(request.url)
    )

    def open_page(server, path="/", token=TOKEN):
        origins.append(server.url)
        page = context.new_page()
        if token:
            context.request.get(f"{server.url}/login", params={"token": token, "next": "/healthz"})
        page.goto(server.url + path)
        return page

    yield open_page
    context.close()
    assert not faults
