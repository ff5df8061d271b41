import gzip
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qa_agent.cypher.text import literal
from qa_agent.errors import UsageError
from qa_agent.graph.values import plain
from qa_agent.loading import elements, literals, script
from qa_agent.loading.load import load, reader

EXPORTS = Path(__file__).with_name("exports")


def node(id, *labels, **properties):
    return json.dumps({"type": "node", "id": id, "labels": labels, "properties": properties}, ensure_ascii=False)


def edge(start, label, end, **properties):
    ends = {"start": {"id": start}, "end": {"id": end}}
    return json.dumps({"type": "relationship", "label": label, "properties": properties, **ends})


JSON = "\n".join([node("1", "A", name="Zoë; 'x'"), edge("1", "R", 2, n=1), node(2, "A", name="b")]) + "\n"
SCRIPT = """// Two people; it's small.
:begin
CREATE (:A {name: "Zoë; 'x'"}), (:A {name: 'b'});
:commit
/* ; */ MATCH (a:A), (b:A {name: 'b'}) WHERE a <> b
CALL (a, b) { CREATE (a)-[:R {n: 1}]->(b) } IN TRANSACTIONS;;
// the end
"""


@pytest.fixture
def fill(scratch, tmp_path):
    def fill(content, name="graph.txt"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        reader(tmp_path / name)(scratch)
        return scratch

    return fill


@pytest.mark.parametrize("text", [JSON, SCRIPT], ids=["json", "script"])
@pytest.mark.parametrize(
    ("name", "saved"),
    [
        ("graph.txt", str.encode),
        ("graph.txt", lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")),
        ("graph.txt", lambda text: ("\n" + text.replace("\n", " \n\n")).rstrip()),
        ("GRAPH.GZ", lambda text: gzip.compress(text.encode())),
    ],
)
def test_files_as_people_save_them(fill, text, name, saved):
    graph = fill(saved(text), name)
    assert graph.read("MATCH (a)-[r:R]->(b) RETURN labels(a), properties(a), properties(r), b.name").rows == [
        [["A"], {"name": "Zoë; 'x'"}, {"n": 1}, "b"]
    ]
    assert graph.read("RETURN COUNT { () }").rows == [[2]]


def test_relationships_may_come_batches_before_their_nodes(fill, monkeypatch):
    monkeypatch.setattr(elements, "BATCH", 3)
    lines = [edge(i, "a`b", i + 1) for i in range(9)] + [node(i, f"L {i % 2}", n=i) for i in range(10)]
    found = fill("\n".join(lines)).read("MATCH (a)-[:`a``b`]->(b) RETURN a.n, b.n ORDER BY a.n").rows
    assert found == [[i, i + 1] for i in range(9)]


def test_the_types_file_restores_what_json_loses(fill, tmp_path):
    cases = {
        "day": (["DATE"], "2020-02-29", "DATE"),
        "at": (["DATE", "DATE_TIME"], "2020-02-29T10:00:00+01:00", "ZONED DATETIME"),
        "local": (["local datetime"], "2020-02-29T10:00:00", "LOCAL DATETIME"),
        "lasts": (["DURATION"], "PT5S", "DURATION"),
        "days": (["LIST<DATE>"], ["2020-02-29"], "LIST<DATE NOT NULL>"),
        "price": (["FLOAT"], 3, "FLOAT"),
        "either": (["FLOAT", "INTEGER"], 3, "INTEGER"),
        "text": (["DATE", "STRING"], "soon", "STRING"),
    }
    types = {name: kinds for name, (kinds, _, _) in cases.items()}
    (tmp_path / "types.json").write_text(json.dumps({"nodes": {"B": types}, "relationships": {"R": types}}))
    values = {name: value for name, (_, value, _) in cases.items()}
    place = {"crs": "wgs-84", "latitude": 1.0, "longitude": 2.0, "height": None}
    graph = fill(node(1, "A", "B", **values, none=None) + "\n" + edge(1, "R", 1, **values, place=place))
    ((made, link),) = graph.read("MATCH (n)-[r]->() RETURN properties(n), properties(r)").rows
    assert plain(link.pop("place")) == {"latitude": 1, "longitude": 2}
    assert plain(made) == plain(link) == values
    kinds = graph.read("MATCH (n) UNWIND keys(n) AS key RETURN key, valueType(n[key])").rows
    assert dict(kinds) == {name: f"{kind} NOT NULL" for name, (_, _, kind) in cases.items()}


@pytest.mark.parametrize(
    ("line", "told"),
    [
        ('{"type": "node", "id"', "not one JSON object"),
        ("[1]", "not a node or relationship"),
        ('{"type": "node"}', '"id" is missing'),
        ('{"type": "edge"}', "neither"),
        (node(9, 5), "not a node or relationship"),
        (node(9, ""), "empty"),
        (node("2", "A"), "a second node"),
        (node(9, "A", x={"a": 1}), "is a map"),
        (node(9, "A", x=[1, "a"]), "rejected"),
        (node(9, "A", x=2**70), "cannot take"),
        ('{"type": "node", "id": 9, "label": "A"}', 'has "labels", not "label"'),
        ('{"type": "node", "id": 9, "labels": ["A"], "name": "x"}', '"name" .* inside "properties"'),
        (edge(1, "R", 2)[:-1] + ', "since": 2020}', '"since" .* inside "properties"'),
        (edge(1, "R", 7), 'no node has the id "7"'),
    ],
)
def test_a_bad_json_line_is_named(fill, line, told):
    with pytest.raises(UsageError, match=f"line 4: .*{told}"):
        fill(JSON + line + "\n" + node(5, "A"))


@pytest.mark.parametrize(
    "rest", ["CREATE (b)\nCRATE (c);", "\nRETURN 1 / 0", "CREATE\n({a: 'open})", "\n:source other"]
)
def test_a_bad_script_line_is_named(fill, rest):
    with pytest.raises(UsageError, match="line 3: "):
        fill("CREATE (a);\n" + rest)


@pytest.mark.parametrize(
    ("name", "content", "told"),
    [
        ("absent.jsonl", None, "Cannot read"),
        ("empty.cypher", b"\n", "is empty"),
        ("wide.cypher", "CREATE ()".encode("utf-16"), "UTF-8"),
        ("staff.txt", b"Name\tPay\nAda\t1\n", "looks like a table"),
        ("all.csv", b'"_id","_labels","name"\n', "APOC's CSV"),
        ("sheets.zip", b"PK\x03\x04", "zip archive"),
        ("cut.cypher", b":begin\nCREATE (a);\n:commit\n:begin\nCREATE (b);\n", "line 4: .*cut off"),
        ("cut.cypher", b"BEGIN\nCREATE (a);\n", "line 1: .*cut off"),
        ("cut.cypher", b":begin\nCREATE (a);\n:commit\nCREATE (b)", "cut off"),
        ("cut.cypher", b"CREATE (a);\n:param rows => [1, 2]\n", "cut off"),
        ("two.cypher", b":use a\nCREATE (a);\n:use b\nCREATE (b);", "second database"),
        ("cut.json", b'{"nodes": [{"type": "node", "id": 1}, ', "cut off"),
        ("other.json", b'[{"name": "Ada"}]', 'item 1: "type" is missing'),
        (".", None, "0 graph files"),
    ],
)
def test_a_file_that_cannot_be_read_leaves_nothing(tmp_path, settings_for, name, content, told):
    if content:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(UsageError, match=told):
        load(tmp_path / name, "new", settings_for("new", home=tmp_path / "home"))
    assert not (tmp_path / "home").exists()


def test_a_cut_off_archive_is_noticed(fill):
    with pytest.raises(UsageError, match="Cannot read"):
        fill(gzip.compress(JSON.encode())[:-12], "graph.gz")


@given(st.lists(st.text(";'\"`\\/*:\n a"), max_size=5), st.sampled_from([";", ";\n", " /* ; */; // ';\n"]))
def test_a_script_is_split_only_between_statements(tmp_path_factory, texts, separator):
    path = tmp_path_factory.getbasetemp() / "split.cypher"
    written = [f"RETURN {literal(text)}" for text in texts]
    path.write_text(separator.join(written))
    assert [found.text.removesuffix(" /* ; */") for found in script.statements(path)] == written


@pytest.mark.parametrize("path", sorted(EXPORTS.glob("*.*")), ids=lambda path: path.name)
def test_each_kind_of_export_gives_the_same_graph(scratch, path):
    reader(path)(scratch)
    found = scratch.read(
        "MATCH (a)-[:TENDS]->(b) RETURN labels(a), a.name, labels(b), b.name, b.frames ORDER BY a.name"
    )
    assert found.rows == [
        [["Keeper"], "Ines Marl", ["Hive"], "Linden Row", 10],
        [["Keeper"], "Tomo Reave", ["Hive"], "Clover End", 8],
    ]
    assert scratch.read("RETURN COUNT { () }, COUNT { ()-->() }").rows == [[4, 2]]
    assert "UNIQUE IMPORT" not in str(scratch.read("SHOW CONSTRAINTS").rows)


@pytest.mark.parametrize("name", ["apoc-cypher-params", "apoc-neo4j-shell", "old-constraints"])
def test_an_apoc_script_cut_anywhere_is_refused(tmp_path, name):
    text = (EXPORTS / f"{name}.cypher").read_text()
    for length in range(len("BEGIN\n"), len(text.rstrip()), 7):
        (tmp_path / "cut.cypher").write_text(text[:length])
        with pytest.raises(UsageError, match="line"):
            script.statements(tmp_path / "cut.cypher")


def test_shell_commands_and_old_or_enterprise_statements(fill, capsys, monkeypatch):
    monkeypatch.setattr("qa_agent.progress.shown", True)
    graph = fill(
        """:use system
        CREATE USER ada SET PASSWORD 'lovelace';
        :use neo4j
        CREATE CONSTRAINT needed FOR (n:A) REQUIRE n.name IS NOT NULL;
        CREATE CONSTRAINT ON ()-[r:R]-() ASSERT exists(r.n);
        CREATE CONSTRAINT ON (n:A) ASSERT (n.name, n.n) IS NODE KEY;
        CREATE BTREE INDEX by_n FOR (n:A) ON (n.n) OPTIONS {indexProvider: 'native-btree-1.0'};
        CALL db.index.fulltext.createNodeIndex("words", ["A"], ["name"]);
        DROP CONSTRAINT needed;
        :param {
          name: 'Ada', // a comment
          n: 1
        };
        :param n => $n + 1
        :begin
        CREATE (:Undone);
        :rollback
        :auto CREATE (:A {name: $name, n: $n});"""
    )
    assert graph.read("MATCH (n) RETURN labels(n), properties(n)").rows == [[["A"], {"name": "Ada", "n": 2}]]
    assert {"by_n", "words"} < {name for (name,) in graph.read("SHOW INDEXES YIELD name").rows}
    told = capsys.readouterr().err
    assert told.count("only Neo4j Enterprise has") == 3 and "system database" in told


@pytest.mark.parametrize("address", ["'file:///../outside.csv'", "'file:///link.csv'", "'outside.csv'", "toString(1)"])
def test_load_csv_reads_only_files_beside_the_script(scratch, tmp_path, address):
    (tmp_path / "outside.csv").write_text("a\n")
    folder = tmp_path / "export"
    folder.mkdir()
    (folder / "link.csv").symlink_to(tmp_path / "outside.csv")
    path = folder / "graph.cypher"
    path.write_text(f"LOAD CSV FROM {address} AS row CREATE (:A {{row: row}});")
    with pytest.raises(UsageError, match="line 1: LOAD CSV (may read only|must name)"):
        script.fill(path, script.statements(path), scratch, import_folder=tmp_path)


def test_graphml_with_types_defaults_and_no_labels(fill):
    text = """<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
      <key id="d0" for="node" attr.name="active" attr.type="boolean"><default>true</default></key>
      <key id="d1" for="node" attr.name="tags" attr.type="string" attr.list="string"/>
      <key id="d1" for="edge" attr.name="weight" attr.type="double"/>
      <graph><edge source="Zoë" target="b"><data key="d1">0.5</data></edge>
      <node id="Zoë"><data key="d1">["x", "y"]</data></node><node id="b"><data key="d0">False</data></node>
      </graph></graphml>"""
    assert fill(text).read("MATCH (a:Node)-[r]->(b) RETURN properties(a), r.weight, b.active").rows == [
        [{"id": "Zoë", "active": True, "tags": ["x", "y"]}, 0.5, False]
    ]
    with pytest.raises(UsageError, match="cut off"):
        fill(text[:-20])


PLAIN_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(10**17), 10**17) | st.sampled_from([0.5, -12.25, "a\\'\n", "// ]: é"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["a", "null", "x `y"]), inner),
    max_leaves=8,
)
LONG_TAIL = "RETURN row // " + "-" * 1000


@given(st.lists(PLAIN_VALUES, max_size=3))
def test_written_rows_become_a_parameter_with_the_same_values(rows):
    text, parameters = literals.with_rows_as_parameter(f"unwind\n{literal(rows)} AS row {LONG_TAIL}")
    assert text == f"UNWIND $qa_rows \n AS row {LONG_TAIL}" and repr(parameters) == repr({"qa_rows": rows})


@pytest.mark.parametrize(
    "rows",
    ["[1 - 2]", "[1 2]", "[010]", "[date('2026-01-02')]", "[$a]", "['\\u0041']", "[{'a': 1}]", f"[{10**19}]", "[1,]"],
)
def test_rows_that_are_not_plain_values_are_left_to_neo4j(rows):
    statement = f"UNWIND {rows} AS row {LONG_TAIL}"
    assert literals.with_rows_as_parameter(statement) == (statement, {})
