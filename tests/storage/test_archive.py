import pytest

from storage.archive.store import Damaged, open_store


@pytest.fixture(params=["folder", "s3"])
def store(request, tmp_path):
    return open_store(str(tmp_path) if request.param == "folder" else request.getfixturevalue("s3_url"))


def test_objects_come_back_whole_and_are_listed_one_level_at_a_time(store):
    assert store.names("a") == []
    store.put("a/b/c", b"first")
    store.put("a/b/c", "第二".encode() * 100_000)
    store.put("a/d", b"", sync=False)
    store.put("ab/e", b"elsewhere")
    assert store.get("a/b/c") == "第二".encode() * 100_000
    assert (store.names("a"), store.names("a/b")) == (["b", "d"], ["c"])


def test_a_missing_object_is_named(store):
    store.put("a/b", b"x")
    store.delete("a/b")
    with pytest.raises(Damaged, match="a/b"):
        store.get("a/b")
