from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qa_agent.cypher.guard import check_text, guarded_read, names_in
from qa_agent.errors import Refused
from qa_agent.graph import QueryError

CSV = "LOAD CSV FROM 'file:///absent.csv' AS l RETURN l"
REFUSED = [
    'CYPHER 25 RETURN s"{ COUNT { CALL db.labels() YIELD label RETURN label } }" AS text',
    "CREATE (:X)",
    "INSERT (:X)",
    "MERGE (:X)",
    "MATCH (n) SET n.x = 1",
    "MATCH (n) REMOVE n.name",
    "MATCH (n) DETACH DELETE n",
    "WITH 1 AS a FOREACH (i IN [1] | CREATE (:X))",
    "CALL { CREATE (:X) } RETURN 1",
    "CALL db.createLabel('X')",
    "CREATE INDEX FOR (n:X) ON (n.x)",
    "DROP CONSTRAINT c IF EXISTS",
    "CREATE USER someone SET PASSWORD 'long-enough'",
    CSV,
    f"RETURN 1 AS l UNION {CSV}",
    f"RETURN EXISTS {{ {CSV} }}",
    f"RETURN COLLECT {{ {CSV} }}",
    f"RETURN CASE WHEN true THEN COUNT {{ {CSV} }} END",
    f"RETURN [i IN [1] | COLLECT {{ {CSV} }}]",
    f"RETURN all(i IN [1] WHERE EXISTS {{ {CSV.lower().replace(' ', '/**/')} }})",
    "RETURN CASE WHEN true THEN COLLECT { CALL db.labels() YIELD label RETURN label } END",
    "SHOW TRANSACTIONS",
    "SHOW SETTINGS",
    "SHOW INDEXES",
    "SHOW USERS",
    "SHOW DATABASES",
    "TERMINATE TRANSACTIONS 'neo4j-transaction-0'",
    "CYPHER 25 WITH 1 AS a SHOW TRANSACTIONS YIELD username RETURN username",
    "CALL db.stats.stop('QUERIES')",
    "CALL db.prepareForReplanning",
    "CALL `db` . /* */ `resampleOutdatedIndexes`()",
    "CALL dbms.components()",
    "CALL dbms.listConfig()",
    "CALL dbms.killConnection('none')",
    "CALL db.clearQueryCaches()",
    "CALL no.such.procedure()",
    "CALL match.all()",
    "RETURN apoc.cypher.runFirstColumnSingle('RETURN 1', {})",
    "RETURN `apoc.version`()",
    "UNWIND [1] AS i CALL { RETURN 1 AS a } IN TRANSACTIONS RETURN a",
    "USE system MATCH (n) RETURN n",
    "CALL { USE system MATCH (n) RETURN n } RETURN n",
    "RETURN 1; RETURN 2",
    "PROFILE RETURN 1",
    "CYPHER runtime=slotted PROFILE RETURN 1",
    rf"WITH 'a\u0027 AS a {CSV} //'",
    rf"WITH 1 AS `a\u0060 {CSV} //`",
    rf"WITH 1 AS a //\u000a {CSV}",
    rf"WITH 1 AS a /* \u002a/ {CSV} // */",
    rf"WITH 1 AS a \u004c{CSV[1:]}",
    rf"WITH '\\\u0027' AS a {CSV}",
    f"WITH 1 AS a //\r{CSV}",
    "RETURN [i IN range(1, 100000000) | toString(i)]",
    "RETURN range(0, 0xFFFFFFF)",
    "RETURN " + "1 + " * 30_000 + "1",
]
READS = {
    "MATCH (n {name: 'DELETE old records'}) RETURN count(n);": 1,
    "MATCH (show:Show) WITH show WHERE show.set = 1 RETURN show.set AS create ORDER BY create": 1,
    "MATCH (call:Show) WITH call MATCH (use) WHERE use = call RETURN call.set": 1,
    f'// {CSV}\nRETURN size("{CSV}; \\" ") > 0 /* CALL x.y() */': True,
    "CALL db.labels() YIELD label WITH label WHERE label = 'Show' RETURN label": "Show",
    "CALL { MATCH (n) RETURN count(n) AS c } RETURN c": 1,
    "CYPHER 5 RETURN duration.inDays(date('2020-01-01'), date('2020-01-03')).days": 2,
    "WITH [5, 6] AS l RETURN range(0, size(l) - 1)[1..][0]": 1,
    r"RETURN 'C:\\users' + '\u00e9' AS größe": "C:\\usersé",
}


@pytest.fixture
def graph(scratch):
    scratch.write("CREATE (:Show {name: 'DELETE old records', set: 1})")
    return scratch


def test_everything_but_a_plain_read_is_refused(graph):
    before = graph.fingerprint()
    for cypher in REFUSED:
        with pytest.raises(Refused):
            pytest.fail(f"{cypher} gave {guarded_read(graph, cypher)}")
    assert graph.fingerprint() == before


def test_a_read_that_only_sounds_alarming_is_run(graph):
    assert {cypher: guarded_read(graph, cypher).rows[0][0] for cypher in READS} == READS


def test_mistakes_are_errors_and_not_refusals(graph):
    for cypher in ("", "// nothing", "who acted?", "RETURN 'open", "MATCH (n RETURN n", "RETURN $x", "RETURN “a”"):
        with pytest.raises(QueryError) as caught:
            guarded_read(graph, cypher)
        assert "\n" not in str(caught.value) and len(str(caught.value)) < 300


def test_a_range_is_capped_through_its_parameters(graph):
    with pytest.raises(Refused):
        guarded_read(graph, "RETURN range(1, $n)", {"n": 10**9})
    assert guarded_read(graph, "UNWIND range(1, $n) AS i RETURN i", {"n": 5}, limit=2).truncated


def test_strict_names(graph):
    for cypher in ("MATCH (n:Nonesuch) RETURN n", "MATCH ()-[n:Nonesuch]->() RETURN n", "MATCH (n) RETURN n.Nonesuch"):
        guarded_read(graph, cypher)
        with pytest.raises(QueryError, match="Nonesuch"):
            guarded_read(graph, cypher, strict_names=True)
    assert guarded_read(graph, "MATCH (n:Show), (m) RETURN n.set", strict_names=True).rows == [[1]]


def test_names_in():
    assert names_in("MATCH (n) RETURN n.`a``b`, n['c\\'d'] // e") == {"MATCH", "n", "RETURN", "a`b", "c'd"}


PIECES = ["'", '"', "`", "\\", "\\\\", "//", "/*", "*/", "\n", "\r", " ", "\u2028", "\x85", "\u200b", "\x00", "a", "1"]
PIECES += ["u0027", "\\u0027", "\\u000a", "\\u0060", "\\u005C", "\\u00e9", "\\U0027", "\\uu0027", "\\'", "$"]
NOISE = st.lists(st.sampled_from(PIECES), max_size=3).map("".join)
HIDING = ["WITH '@' AS a ! //@'", 'WITH "@" AS a ! //@"', "WITH 1 AS `@` ! //@`", "WITH 1 AS a //@ ! //@\nRETURN 1"]
HIDING += ["WITH 1 AS a /*@ ! //@*/ RETURN 1", "WITH '@ AS a ! //@' AS b RETURN 1", "WITH 1 AS `@ ! //@` RETURN 1"]


@settings(max_examples=400)
@given(st.sampled_from(HIDING), NOISE, NOISE)
def test_the_server_finds_no_clause_that_the_tokens_hid(scratch_server, template, first, second):
    cypher = (
        template.replace("@", first, 1).replace("@", second).replace("!", CSV.replace("'file:///absent.csv'", "$f"))
    )
    with suppress(Refused, QueryError):
        check_text(cypher)
        assert "LoadCSV" not in str(scratch_server.explain(cypher, {"f": "file:///absent.csv"}).plan)


WORDS = [*PIECES, *"(){}.;^", "CALL", "range", "db", "SHOW", "RETURN", "CYPHER", "0x_", "0o_", "1e999", "9" * 5000, "²"]


@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=12), st.sampled_from(["", " "]))
def test_a_hidden_clause_never_passes_and_nothing_else_is_raised(words, gap):
    with suppress(Refused, QueryError):
        check_text("RETURN range(" + gap.join(words))
    with pytest.raises((Refused, QueryError)):
        check_text(f"WITH 1 AS a {CSV} " + gap.join(words))
