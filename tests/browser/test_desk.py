import re

from playwright.sync_api import expect

from tests.serving import TOKEN
from tests.sessions import AS_OF, STOCK


def test_logging_in_leads_on_to_the_page_and_language_and_theme_are_remembered(api, visit):
    page = visit(api, "/tickets", token=None)
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="中文").click()
    expect(page.get_by_role("heading", name="工单")).to_be_visible()
    page.locator("#theme").click()
    page.get_by_role("link", name="自选股").click()
    expect(page.get_by_text("还没有自选股")).to_be_visible()
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")


def test_bad_input_is_explained_and_a_pinned_file_reaches_the_report_which_takes_questions(api, visit):
    page = visit(api)
    page.get_by_label("Stock or question").fill("123456")
    page.get_by_label("Cut-off (blank: now)").fill(AS_OF)
    page.get_by_text("Question, documents and budget").click()
    file = {"name": "调研纪要.txt", "mimeType": "text/plain", "buffer": "订单饱满，产能紧张。".encode("gbk")}
    page.get_by_label("Documents to read").set_input_files(file)
    page.get_by_role("button", name="Start").click()
    expect(page.locator("#start .error")).to_contain_text("123456")
    page.get_by_label("Stock or question").fill(STOCK)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Read the report").click()
    expect(page.get_by_text(re.compile("Pinned documents: .*调研纪要"))).to_be_visible()

    page.locator("#question").fill("How has revenue moved?")
    page.get_by_role("button", name="Ask", exact=True).click()
    expect(page.locator("#questions")).to_contain_text("How has revenue moved?")
    expect(page.locator("[data-chart].js-plotly-plot")).to_have_count(3)
    page.get_by_text("Export", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Word").click()
    assert download.value.suggested_filename.endswith(".docx")


def test_the_schedule_goes_on_only_after_its_spending_is_agreed_to(api, visit):
    page = visit(api, "/topics")
    page.get_by_label("Stock or question").fill(STOCK)
    page.keyboard.press("Enter")
    expect(page.locator("#pool")).to_contain_text("示例精工")
    page.get_by_role("button", name="Turn the schedule on").click()
    expect(page.locator("dialog")).to_contain_text("3,000,000 tokens a day")
    page.get_by_role("button", name="Go back").click()
    expect(page.locator("#switch")).to_have_attribute("aria-busy", "false")
    assert api.ok("GET", "/api/schedule")["state"] == "unset"
    page.get_by_role("button", name="Turn the schedule on").click()
    page.get_by_role("button", name="Confirm").click()
    expect(page.get_by_role("button", name="Pause")).to_be_visible()
    page.get_by_role("button", name="Remove").click()
    expect(page.get_by_text("The pool is empty")).to_be_visible()


def test_lists_are_added_to_searched_and_settled_and_fit_a_phone(api, visit):
    page = visit(api)
    session = api.ended(api.start())["id"]
    expect(page.locator("#recent")).to_contain_text("示例精工")
    page.keyboard.press("/")
    page.keyboard.type("no such")
    expect(page.get_by_text("Nothing matches")).to_be_visible()
    expect(page.locator("#search")).to_be_focused()

    page.get_by_role("link", name="Watchlist").click()
    page.get_by_label("Stocks").fill(f"{STOCK}，虚构银行")
    page.keyboard.press("Enter")
    expect(page.locator("#watches tbody tr")).to_have_count(2)

    page.get_by_role("link", name="Documents").click()
    page.locator("[type=file]").set_input_files(
        {"name": "a.md", "mimeType": "", "buffer": "产能紧张。".encode()}
    )
    page.get_by_role("button", name="Upload").click()
    expect(page.locator("#toast")).to_contain_text("Undated")
    page.locator("#search").fill("产能")
    expect(page.locator("#library .list")).to_contain_text("产能紧张。")

    page.get_by_role("link", name="Tickets").click()
    page.locator(".ticket summary").first.click()
    page.locator(".menu[open] textarea").fill("The notes explain it.")
    page.locator(".menu[open] button").click()
    expect(page.locator(".menu[open]")).to_have_count(0)
    page.locator("#status").select_option("resolved")
    expect(page.locator(".ticket")).to_have_count(1)
    expect(page.locator(".ticket")).to_contain_text("The notes explain it.")

    page.set_viewport_size({"width": 360, "height": 740})
    lists = ["/", "/topics", "/watchlist", "/tickets", "/documents", "/analysts", "/analysts/valuation"]
    for path in [*lists, f"/sessions/{session}", f"/sessions/{session}/report"]:
        page.goto(api.url + path)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
