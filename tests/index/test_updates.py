"""An index that is updated holds what one built afresh does. None of this needs a server."""

from collections import Counter
from itertools import count

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from qa_agent.catalog import profile as profiling
from qa_agent.catalog.scan import LONGEST_NAME, Scan
from qa_agent.linking import Names, build_names, names

SECRET, TOO_LONG = "rook postgres://admin:pw@db/x", "rook " + "x" * LONGEST_NAME
TEXTS = st.sampled_from(["Ada Rook", "ada rook ", "Ben Rook", "Cy Rook", "NULL", SECRET, TOO_LONG])
PERSON = st.fixed_dictionaries(
    {"firstName": TEXTS, "lastName": TEXTS},
    optional={"tags": st.lists(TEXTS, max_size=3).map(lambda items: ["LIST<STRING>", items])},
)
PEOPLE = st.dictionaries(st.integers(0, 5), PERSON, max_size=4)
# With these, the kinds of the properties stay the same, and a few credentials hide none of them.
OTHERS = {
    id_: {"firstName": f"F{id_}x", "lastName": f"L{id_}x", "tags": ["LIST<STRING>", [f"T{id_}x"]]}
    for id_ in range(6, 60)
}


def scan_of(people):
    scan, labels = Scan(Counter({frozenset(["Person"]): len(people)})), frozenset(["Person"])
    for name in ("firstName", "lastName", "tags"):
        ids = sorted(id_ for id_, person in people.items() if name in person)
        scan.add(labels, labels, [[name, ids, [people[id_][name] for id_ in ids]]])
    return scan


@pytest.fixture
def indexed(tmp_path, monkeypatch):
    """indexed(people, earlier) gives the catalog and the folder of names, by the ways meant for a large graph."""
    monkeypatch.setattr(profiling, "DIGESTED_FROM", 0)
    monkeypatch.setattr(names, "UPDATED_FROM", 0)
    monkeypatch.setattr(names, "SEEK_FROM", 0)
    numbers = count()

    def index(people, earlier=(None, None)):
        scan, folder = scan_of(people | OTHERS), tmp_path / str(next(numbers))
        folder.mkdir()
        catalog = profiling.profile(None, scan, earlier=earlier[0])
        build_names(scan, catalog, folder, earlier[1])
        return catalog, folder

    return index


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(PEOPLE, PEOPLE, st.sets(st.integers(0, 5), max_size=2))
def test_after_any_change(indexed, before, written, deleted):
    after = {id_: person for id_, person in (before | written).items() if id_ not in deleted}
    (catalog, folder), (fresh_catalog, fresh_folder) = indexed(after, indexed(before)), indexed(after)
    assert catalog.to_dict() == fresh_catalog.to_dict()
    entries, fresh_entries = (Names(path, "id ").holding(["rook"]) for path in (folder, fresh_folder))
    assert sorted(entries) == sorted(fresh_entries)
    assert "admin:pw" not in repr(entries) and b"admin:pw" not in (folder / "columns.bin").read_bytes()


def test_only_a_changed_property_is_classified_again(indexed, monkeypatch):
    earlier, classified, classify = indexed({0: OTHERS[6]}), [], profiling.classify
    monkeypatch.setattr(
        profiling, "classify", lambda name, *rest, **more: classified.append(name) or classify(name, *rest, **more)
    )
    indexed({0: OTHERS[6] | {"lastName": "Rook"}}, earlier)
    assert classified == ["lastName"]
