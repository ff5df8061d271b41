import datetime
import json
from zoneinfo import ZoneInfo

from hypothesis import example, given, settings
from hypothesis import strategies as st

from qa_agent.cypher.guard import guarded_read
from qa_agent.cypher.text import inline, literal, quote
from qa_agent.graph.parameters import sendable
from qa_agent.graph.values import plain
from qa_agent.secrecy import Secrecy
from qa_agent.text import printable

AWKWARD = ["\\", "u0060", "\\u0060", "\\u0027", "`", "'", '"', "\n", "\x1b", "$a", "//", "é", "😀", " ", "null"]
TEXT = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=3), max_size=5).map("".join)
NAMES = TEXT.filter(lambda name: name.strip() and "\x00" not in name)
SCALARS = st.none() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.floats(allow_nan=False) | st.dates() | TEXT


@settings(max_examples=25)
@given(st.lists(SCALARS, min_size=8, max_size=8))
def test_a_literal_gives_its_value_and_passes_the_guard(scratch_server, values):
    text = literal(values)
    assert guarded_read(scratch_server, f"RETURN {text} AS v").rows == [[values]]
    assert printable(text) == text


@settings(max_examples=25)
@given(st.lists(NAMES, min_size=1, max_size=5, unique=True))
@example(["null", "not", "case", "distinct", "order", "match", "end", "count", "nan", "exists", "in", "a\\u0060b"])
def test_a_quoted_name_is_that_name(scratch_server, names):
    given = ", ".join(f"{index} AS {quote(name)}" for index, name in enumerate(names))
    wanted = ", ".join(f"{quote(name)}: {quote(name)}" for name in names)
    assert scratch_server.read(f"WITH {given} RETURN {{{wanted}}} AS m").rows == [[{n: i for i, n in enumerate(names)}]]


def test_only_odd_names_are_quoted():
    assert [quote(name) for name in ("Movie", "Order", "a b", "a`b")] == ["Movie", "Order", "`a b`", "`a``b`"]


def test_the_drivers_own_values_round_trip(scratch_server):
    (values,) = scratch_server.read(
        "RETURN date('2020-02-29'), datetime('2020-06-01T10:00:00.123456789+02:00'), localtime('10'), time('10:00Z'),"
        " datetime('2020-06-01T10:00[Europe/Oslo]'), localdatetime('2020-06-01T10:00'), duration('P1M-2DT-3.5S'),"
        " point({latitude: 1.5, longitude: 2}), point({x: 1, y: 2, z: 3}), duration('PT0S')"
    ).rows
    values += [datetime.datetime(2020, 1, 1, tzinfo=ZoneInfo("Asia/Tokyo")), datetime.timedelta(days=1, seconds=5)]
    same = scratch_server.read(f"RETURN [i IN range(0, size($v) - 1) | {literal(values)}[i] = $v[i]]", {"v": values})
    assert same.rows == [[[True] * len(values)]]


def test_the_driver_is_never_given_a_zoneinfo_zone(scratch_server):
    twice = datetime.datetime(2020, 10, 25, 2, 30, tzinfo=ZoneInfo("Europe/Oslo"))
    given = {"v": [1, {"at": (twice, twice.replace(fold=1))}]}
    assert [moment.tzinfo.zone for moment in sendable(given)["v"][1]["at"]] == ["Europe/Oslo"] * 2
    assert guarded_read(scratch_server, "RETURN [one IN $v[1].at | toString(one)]", given).rows == [
        [["2020-10-25T02:30:00+02:00[Europe/Oslo]", "2020-10-25T02:30:00+01:00[Europe/Oslo]"]]
    ]


def test_inline_replaces_parameters_and_nothing_else():
    cypher = "RETURN $a, $ab, $`a b`, '$a', `$a`, 1<$ab, $other // $a\nLIMIT$n"
    written = inline(cypher, {"a": "$ab", "ab": -1, "a b": [None], "n": 5})
    assert written == "RETURN '$ab', -1, [null], '$a', `$a`, 1< -1, $other // $a\nLIMIT 5"


def test_plain_values(scratch):
    scratch.write("CREATE (:B:A {name: 'a', pin: 1, v: [i IN range(1, 64) | i / 7.0]})-[:R {pin: 2, n: 3}]->(:C)")
    (row,) = scratch.read(
        "MATCH p = ()-->() RETURN p, {pin: 1, deep: [{pin: 2}]}, 0.0 / 0.0, -1.0 / 0.0, date('2020-02-29'), $bytes,"
        " datetime('2020-06-01T10:00:00.5Z'), duration('P30D'), point({latitude: 1.5, longitude: 2}),"
        " [i IN range(1, 40) | i + 0.25]",
        {"bytes": b"abc"},
    ).rows
    nodes = [{"labels": ["A", "B"], "properties": {"name": "a", "v": [i / 7 for i in range(1, 65)]}}]
    nodes += [{"labels": ["C"], "properties": {}}]
    assert json.loads(json.dumps(plain(row, Secrecy()), allow_nan=False)) == [
        {"nodes": nodes, "relationships": [{"type": "R", "properties": {"n": 3}}]},
        {"deep": [{}]},
        "NaN",
        "-Infinity",
        "2020-02-29",
        "<3 bytes>",
        "2020-06-01T10:00:00.500+00:00",
        "P30D",
        {"longitude": 2, "latitude": 1.5},
        [i + 0.25 for i in range(1, 41)],
    ]
