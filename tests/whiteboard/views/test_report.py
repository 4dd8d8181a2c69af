import io

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.console import Console

from tests.sessions import RIGHT
from whiteboard.views.document import Bullets, Document, Evidence, Heading, Paragraph, Table
from whiteboard.views.markdown import to_markdown
from whiteboard.views.report import money
from whiteboard.views.terminal import to_terminal

MARKUP = st.lists(
    st.sampled_from([*"*_`#>|~-+=!&\\\n \t[]()<1.文a", "<b>", "http://a.b", "&amp;", "1. ", "---", "    "]),
    max_size=12,
).map("".join)


def printed(document, width=80):
    console = Console(file=io.StringIO(), width=width)
    console.print(to_terminal(document))
    return console.file.getvalue()


@given(MARKUP.filter(str.strip))
def test_text_never_becomes_markdown(text):
    blocks = [Heading([text]), Paragraph([text]), Bullets([[text]]), Table(["h"], [[text]])]
    tokens = (
        MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(to_markdown(Document("t", blocks)))
    )
    inline = [token.children for token in tokens if token.type == "inline"]
    assert {child.type for children in inline for child in children} == {"text"}
    plain = " ".join(text.split())
    assert ["".join(c.content for c in children) for children in inline] == [
        "t",
        plain,
        plain,
        plain,
        "h",
        plain,
    ]


def test_words_after_a_mark_do_not_make_it_a_link():
    figure = Evidence("5%", "verified", "[✓1]", 1, (), None, "card")
    markdown = to_markdown(Document("t", [Paragraph([figure, "(elsewhere)"])]))
    assert "<p>5%[✓1](elsewhere)</p>" in MarkdownIt().render(markdown)


def test_text_never_drives_the_terminal():
    text = "[bold red]卖出[/]\x1b[2J\x9b"
    shown = printed(Document(text, [Paragraph([text]), Bullets([[text]]), Table([text], [[text]])]))
    assert shown.count("[bold red]卖出[/]") == 5
    assert not {"\x1b", "\x9b"} & set(shown)


@given(st.integers(20, 60))
def test_a_line_never_breaks_inside_a_figure(width):
    shown = printed(Document("t", [Bullets([["收入为1207.76亿元，利润也在增长。" * 8]])]), width)
    assert shown.count("1207.76亿元") == 8


def test_a_figure_leads_to_its_fact_source_date_and_first_card(desk, run):
    session = desk.research(analyst={"analysis": RIGHT})
    text = run("report", session["id"], "--format", "md").stdout
    (row,) = [line for line in text.splitlines() if line.startswith("|") and "29.76亿元" in line]
    number, *cells = (cell.strip() for cell in row.strip("|").split("|"))
    assert cells == [
        "29.76亿元",
        "2024-9M 营业收入 29.76亿元",
        "statements.csv",
        "2024-10-24",
        "a1-machinery",
    ]
    assert text.count(f"29.76亿元[✓{number}]") == 5
    for words in ("2025-01-15", "hosted\\_vllm/scripted", "费用 未知", "估值分析师", "不构成投资建议"):
        assert words in text


def test_cost_is_shown_in_dollars_and_yuan():
    assert money(0.0123, 7.1, "en") == "$0.0123 (¥0.0873)"
