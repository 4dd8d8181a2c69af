import gzip
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from storage.archive.folder import FolderStore
from storage.db import Database
from storage.errors import NotFound, Problem, Unavailable
from storage.library import search
from storage.library.documents import Document
from storage.library.library import Library
from storage.market.records import Cutoff

DAY = date(2024, 5, 6)
THEN, BEFORE = Cutoff(day=DAY), Cutoff(day=date(2024, 5, 5))
PLEDGE = "控股股东质押了六成股份，尚未触及平仓线。"
COPPER = "铜价回落，毛利率升至31.5%。Margins improved."


@pytest.fixture
def store(tmp_path):
    return FolderStore(tmp_path / "archive")


@pytest.fixture
def db(database_url):
    with closing(Database(database_url)) as db:
        yield db


@pytest.fixture
def library(db, store):
    return Library(db, store)


def add(library, text, codes=(), day=DAY):
    return library.add_text("青岚机电：公告", text, "announcement", day, codes)


def texts(library, query, cutoff=THEN, codes=()):
    return [passage.text for passage in library.search(query, cutoff, codes)]


def test_search_finds_what_bears_on_a_query_and_nothing_else(library):
    for text in (PLEDGE, COPPER, "股东大会审议通过了利润分配方案。", "存货跌\n价准备增加。"):
        add(library, text)
    assert texts(library, "请评估大股东质押的平仓线") == [PLEDGE]
    for query in ("铜", "31.5", "MARGIN", "毛利率"):
        assert texts(library, query) == [COPPER]
    assert texts(library, "跌价") == ["存货跌\n价准备增加。"]
    for query in ("股东是否计划赴港上市", "青岚机电的商标纠纷", "是否", ""):
        assert texts(library, query) == []


def test_the_fuller_match_comes_first_and_a_repeated_text_once(library):
    for text in ("股东质押的股份已解除。", PLEDGE):
        add(library, text)
    library.add_text("旧报告", PLEDGE, "research", DAY, [])
    assert texts(library, "股东质押 平仓线") == [PLEDGE, "股东质押的股份已解除。"]


def test_nothing_later_than_the_cutoff_or_about_another_company_comes_back(library):
    pledge = add(library, PLEDGE, ["600001"])
    add(library, COPPER)
    assert texts(library, "质押", BEFORE) == library.read(pledge, BEFORE) == []
    assert texts(library, "质押", Cutoff(day=BEFORE.day, present=True)) == [PLEDGE]
    assert texts(library, "质押", codes=["600002"]) == []
    assert texts(library, "质押", codes=["600002", "600001"]) == [PLEDGE]
    assert texts(library, "铜价", codes=["600002"]) == [COPPER]


def test_common_words_are_searched_when_the_rare_ones_find_nothing(library, monkeypatch):
    monkeypatch.setattr(search, "POSTINGS", 1)
    add(library, "平仓", ["600002"])
    for number in range(3):
        add(library, f"股东质押第{number}笔", ["600001"])
    assert len(texts(library, "股东质押平仓", codes=["600001"])) == 3


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(st.text() | st.text("\"'*:&|!()\\%_-\x00 ORNEA"))
def test_a_query_is_only_text(library, junk):
    add(library, "甲乙丙丁")
    assert texts(library, f"甲乙丙丁，{junk}") == ["甲乙丙丁"]


def test_adding_one_text_at_once_keeps_one_document(library, db, store):
    with ThreadPoolExecutor(6) as pool:
        ids = set(pool.map(lambda n: add(Library(db, store), PLEDGE, [f"60000{n}"]), range(6)))
    (entry,) = library.list()
    assert ({entry.id}, len(entry.codes)) == (ids, 6)
    assert library.rebuild() == 0


def test_adding_a_text_again_does_not_move_it_into_the_past(library):
    assert add(library, PLEDGE) == add(library, PLEDGE, day=date(2020, 1, 1))
    assert texts(library, "质押", BEFORE) == []


def test_a_removed_document_is_gone_for_good(library):
    pledge = add(library, PLEDGE)
    library.remove(pledge)
    add(library, COPPER)
    assert (library.rebuild(), texts(library, "质押"), texts(library, "铜价")) == (0, [], [COPPER])
    with pytest.raises(NotFound):
        library.remove(pledge)


def test_the_archive_alone_restores_the_library_past_a_damaged_object(library, store, tmp_path, caplog):
    entry = library.add(
        Document(title="年报", pages=[PLEDGE * 50, COPPER], published=DAY, paged=True), ["600001"]
    )
    store.put("library/0.json.gz", b"junk")
    with closing(Database(f"sqlite:///{tmp_path / 'new.db'}")) as db:
        restored = Library(db, store)
        assert (restored.rebuild(), restored.rebuild(), restored.list()) == (1, 0, [entry])
        assert restored.read(entry.id, THEN) == library.read(entry.id, THEN)
        assert [passage.page for passage in restored.search("铜价", THEN)] == [2]
    assert "library/0.json.gz" in caplog.text
    store.put("library/0.json.gz", gzip.compress(b'{"format": 99}'))
    with pytest.raises(Problem, match="newer"):
        library.rebuild()


class Embedder:
    def __init__(self, name="small", down=False):
        self.name, self.down, self.calls = name, down, 0

    def embed(self, texts):
        self.calls += 1
        if self.down:
            raise Unavailable("停机", "down")
        return [[float("质押" in text or "抵押" in text), float("铜" in text), 0.1] for text in texts]


def test_vectors_find_other_words_within_the_same_filters(db, store):
    library = Library(db, store, Embedder())
    add(library, PLEDGE, ["600001"])
    add(library, COPPER)
    assert texts(library, "抵押借款") == [PLEDGE]
    assert texts(library, "抵押借款", BEFORE) == texts(library, "抵押借款", codes=["600002"]) == []
    assert texts(library, "食堂外包") == texts(Library(db, store, Embedder("other")), "抵押借款") == []


def test_a_failing_embedder_loses_nothing_and_is_not_waited_for_again(db, store):
    embedder = Embedder(down=True)
    library = Library(db, store, embedder)
    add(library, PLEDGE)
    add(library, COPPER)
    assert (texts(library, "质押"), embedder.calls) == ([PLEDGE], 1)
    recovered = Library(db, store, Embedder())
    assert (recovered.embed_missing(), recovered.embed_missing()) == (2, 0)
    assert texts(recovered, "抵押借款") == [PLEDGE]
