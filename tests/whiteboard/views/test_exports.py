import io
import json
import re
from html.parser import HTMLParser
from itertools import combinations
from types import SimpleNamespace

import docx
from hypothesis import given, settings
from hypothesis import strategies as st

from storage.market.trend import Trend
from tests.sessions import AS_OF, REFUSED, STOCK
from whiteboard.views.charts import DOWN, UP
from whiteboard.views.document import Bullets, Document, Evidence, Heading, Label, Paragraph, Table
from whiteboard.views.docx import to_docx
from whiteboard.views.graph import HEIGHT, WIDTH, lay_out
from whiteboard.views.html.render import Exhibits, to_fragment, to_html
from whiteboard.views.stock_charts import stock_charts

PIECES = [*"<>&\"'文a ", "</style>", "<script>", "&amp;", "{{ x }}", "-->", '" onclick="']
TEXT = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map(lambda pieces: "x" + "".join(pieces))


class Parsed(HTMLParser):
    def __init__(self, data):
        super().__init__()
        self.tags, self.texts, self.charts = [], [], []
        self.feed(data.decode())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, [name for name, _ in attributes]))
        self.charts += [json.loads(value) for name, value in attributes if name == "data-chart"]

    def handle_data(self, data):
        self.texts.append(data)


def everywhere(text):
    figure = Evidence(text, "unverified", "[?]", None, (), None, "s.card")
    line = [text, Label(text), figure]
    return Document(text, [Heading([text]), Paragraph(line), Bullets([line]), Table([text], [[text]])])


def research(run, as_of=AS_OF, stock=STOCK, command="research"):
    return run(command, stock, "--as-of", as_of, "--model", "rules", "--lang", "en", "--json")["id"]


def saved(run, tmp_path, session, ending):
    run("report", session, "--lang", "en", "-o", path := tmp_path / f"report.{ending}")
    return path.read_bytes()


@given(TEXT)
def test_text_never_becomes_html(text):
    def page(text):
        charts = [{"data": [], "layout": {"title": {"text": text}}}]
        return Parsed(to_fragment(everywhere(text).blocks, Exhibits(charts=charts), "en").html.encode())

    assert page(text).tags == page("x").tags
    assert page(text).texts.count(text) == page("x").texts.count("x")
    assert Parsed(to_html(Document(text, []), Exhibits(), "en")).texts.count(text) == 2


@settings(max_examples=5)
@given(TEXT)
def test_word_keeps_the_text_without_what_xml_cannot_hold(text):
    file = docx.Document(io.BytesIO(to_docx(everywhere(f"\0{text}\uffff\ud800"))))
    assert [p.text for p in file.paragraphs if p.text] == [text, text, text * 3 + "[?]", text * 3 + "[?]"]
    assert file.tables[0].cell(1, 0).text == text


def test_word_has_the_reports_sections_marks_and_sources(run, tmp_path):
    session = research(run)
    file = docx.Document(io.BytesIO(saved(run, tmp_path, session, "docx")))
    sections = re.findall(r"^## (.*)", saved(run, tmp_path, session, "md").decode(), re.MULTILINE)
    assert [p.text for p in file.paragraphs if p.style.name == "Heading 1"] == sections
    assert any("[✓1]" in p.text for p in file.paragraphs)
    assert "statements.csv" in file.tables[-1].cell(1, 3).text
    number, *_, published, _ = (column.width.mm for column in file.tables[-1].columns)
    assert number > 8 and published > 22


def test_charts_end_at_the_cut_off_and_the_file_names_no_other(run, tmp_path):
    page = Parsed(saved(run, tmp_path, research(run, "2024-09-13"), "html"))
    price, quarters, valuation = (chart["data"][0] for chart in page.charts)
    assert price["x"][-1] == valuation["x"][-1] == "2024-09-13"
    assert quarters["x"][-1] == "2024Q2"
    assert not [tag for tag, names in page.tags if {"src", "href"} & set(names)]


def test_a_rising_day_is_red_and_hollow_and_a_missing_series_gets_no_chart():
    prices = [("2025-01-10", 1, 3, 1, 2), ("2025-01-13", 2, 2, 1, 1)]
    (chart,) = stock_charts(Trend(name="甲", prices=prices, quarters={}, valuation=None), "zh", named=False)
    rising, falling = (chart["data"][0][way] for way in ("increasing", "decreasing"))
    assert rising["line"]["color"] == UP != rising["fillcolor"]
    assert falling["line"]["color"] == DOWN == falling["fillcolor"]


def test_a_review_shows_the_charts_of_the_session_that_it_reviews(run, tmp_path):
    first = research(run)
    review = run("committee", STOCK, "--session", first, "--model", "rules", "--json")["id"]
    ours, theirs = (Parsed(saved(run, tmp_path, each, "html")).charts for each in (review, first))
    assert ours == theirs and len(ours) == 3


def test_a_report_is_compared_with_the_last_one_before_its_cut_off(run, tmp_path):
    def changes(session):
        return (
            saved(run, tmp_path, session, "md").decode().partition("## Since the last")[2].split("\n## ")[0]
        )

    autumn, winter, spring, again = (research(run, day) for day in ("2024-09-13", AS_OF, "2024-05-15", AS_OF))
    assert autumn in changes(winter)
    assert re.search(r"\| revenue \| .*\(2024H1\) \| 2.98 billion yuan \(2024-9M\)", changes(winter))
    assert changes(autumn) == changes(spring) == ""
    assert winter in changes(again) and "are the same" in changes(again)


@given(st.lists(st.sets(st.integers(0, 30), max_size=4), max_size=25))
def test_a_graph_keeps_every_dependency_and_no_node_covers_another(needs):
    cards = [
        SimpleNamespace(id=f"c{n}", depends_on=[f"c{p}" for p in parents if p < n], spawned_by=None)
        for n, parents in enumerate(needs)
    ]
    graph = lay_out(cards)
    place = {node.card.id: node for node in graph.nodes}
    above = {}
    for card in cards:
        drawn = [edge.parent for edge in graph.edges if edge.child == card.id]
        above[card.id] = set(drawn).union(*(above[parent] for parent in drawn))
        assert set(drawn) <= set(card.depends_on) <= above[card.id]
        assert all(place[parent].x < place[card.id].x for parent in card.depends_on)
    assert all(abs(a.x - b.x) > WIDTH or abs(a.y - b.y) > HEIGHT for a, b in combinations(graph.nodes, 2))


def test_a_missing_quarter_leaves_a_gap_and_labels_stay_a_year_apart():
    quarters = {"revenue": {"2023Q3": 1e8, "2024Q2": 2e8}, "net_profit": {}}
    (chart,) = stock_charts(Trend(name="甲", prices=(), quarters=quarters, valuation=None), "zh", named=False)
    axis = chart["layout"]["xaxis"]
    assert axis["categoryarray"][-4:] == ["2023Q3", "2023Q4", "2024Q1", "2024Q2"]
    assert axis["tickvals"] == ["2024Q2", "2023Q2"]


def test_a_partial_report_is_compared_with_none(desk, run):
    desk.research()
    partial, later = desk.research(ruling=REFUSED, code=1), desk.research()
    assert "Since the last report" not in run("report", partial["id"], "--lang", "en").stdout
    text = run("report", later["id"], "--lang", "en").stdout
    assert "Since the last report" in text and partial["id"] not in text
