"""What must reach no model, no other login, and no file in the home."""

import json

import neo4j
import pytest

from qa_agent.assistant import Assistant
from qa_agent.desk.brief import shortened
from qa_agent.errors import UsageError
from qa_agent.graph import open_bank
from qa_agent.home import Home

SECRETS = {
    "databaseUrl": "postgres://admin:pw@db/x",
    "authorization": "Bearer sk-live-4eC39HqLyjWD",
    "stripeKey": "sk_live_51Habc",
    "env": ["PATH=/bin", "AWS_SECRET_ACCESS_KEY=wJalrXUtnFEMI"],
}
REVEALING = ("admin:pw", "4eC39HqLyjWD", "51Habc", "wJalrXUtnFEMI")


def files_holding(home, text):
    """The name index compresses what it stores, so it is also searched, by the tests that use this."""
    return [path for path in home.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


def test_a_credential_is_never_sent_whatever_its_property_is_called(assistant, library, tmp_path):
    library.write(
        "UNWIND range(1, 3) AS i CREATE (s:Service {name: 'S' + i, tier: 'gold', pool: $pool}) SET s += $all",
        {"all": SECRETS, "pool": "9f86d081884c7d659a2f"},
    )
    sent = json.dumps(assistant.prompt("How many services are there, by tier, pool, env and authorization?"))
    assert "gold" in sent and not any(text in sent for text in (*REVEALING, "9f86d081"))
    assert set(assistant.catalog.labels["Service"].hidden) == set(SECRETS)
    assert not assistant.runner().link("postgres admin wJalrXUtnFEMI").mentions
    assert not any(files_holding(tmp_path / "home", text) for text in REVEALING)


def test_one_credential_among_many_names_hides_only_itself(assistant, library):
    library.write(
        """UNWIND range(1, 30) AS i
           CREATE (:Ticket {subject: CASE i WHEN 1 THEN 'Login fails: password=hunter22' ELSE 'Printer ' + i END})"""
    )
    assert assistant.runner().link("Printer 12").mentions and not assistant.runner().link("Login fails").mentions
    answer = assistant.cypher("MATCH (t:Ticket) WHERE t.subject STARTS WITH 'Login' RETURN t.subject", foreign=True)
    assert "hunter22" in answer.rows[0][0] and shortened(answer).rows == [["Login fails: <hidden>"]]


def test_an_unhidden_property_can_be_asked_about_but_its_credentials_are_not_sent(
    assistant_with, library, planned, plan
):
    library.write(
        "UNWIND range(1, 3) AS i CREATE (:Pool {name: 'P' + i, token: 'ETH', url: $url})",
        {"url": SECRETS["databaseUrl"]},
    )
    assert assistant_with().catalog.labels["Pool"].hidden == ("token", "url")
    assistant = assistant_with(yaml="unhidden: [pool.token, url]")
    assert planned("Which tokens?", plan("Pool", "a.token; count(a)"), assistant).rows == [["ETH", 3]]
    assert assistant.cypher("MATCH (p:Pool {name: 'P1'}) RETURN p").rows[0][0]["properties"]["token"] == "ETH"
    assert assistant.cypher("MATCH (p:Pool) RETURN DISTINCT p.token", foreign=True).rows == [["ETH"]]
    assert "admin:pw" not in json.dumps(assistant.prompt("What is the url of each pool?"))
    with pytest.raises(UsageError, match="line 1: unhidden > 0.*Pool.token"):
        assistant_with(yaml="unhidden: [Pool.tokn]").ask("How many pools are there?")


def test_hiding_a_property_takes_its_values_out_of_the_home_and_the_bank(assistant_with, tmp_path):
    words = {
        "labels": {"Book": {"nouns": ["zorbet"]}},
        "values": {
            "Reader.town": {"Truro": ["cornish", "from the far south west", "from beyond the river and the moor"]}
        },
        "filters": {"Reader.northern": {"when": "town == 'Leeds'", "words": ["northern"]}},
    }
    home, first = tmp_path / "home", assistant_with(words, no_bank=False, timeout=300)
    first.index()
    assert files_holding(home / "servers", "Truro") and files_holding(home / "indexes", "Truro")
    assistant = assistant_with(yaml="hidden: [Reader.town]", no_bank=False, timeout=300)
    report = assistant.index()
    assert files_holding(home, "Truro") + files_holding(home, "Leeds") == []
    assert not assistant.graph_index.snapshot.names.holding(["truro"])
    with open_bank(assistant.settings) as bank:
        assert bank.read("RETURN COUNT { (:Label)<-[:FROM]-(:Pair)-[:TO]->(:Label) }").rows == [[report.pairs]]
        assert bank.read("MATCH (n:Entry {section: 'labels'}) RETURN n.key").rows == [["Book"]]


@pytest.mark.parametrize("scope", ["one graph", "all graphs"])
def test_removed_vocabulary_does_not_come_back(assistant_with, command, tmp_path, scope):
    assistant_with({"labels": {"Book": {"nouns": ["zorbet"]}}}).index()
    home = Home(tmp_path / "home")
    assert command("doctor", "--remove", "indexes", "--yes")[0] == 0
    assert len(files_holding(home.folder, "zorbet")) == 2
    chosen = ["--uri", assistant_with().settings.uri] if scope == "one graph" else []
    assert command("doctor", "--remove", "vocabulary", "--yes", *chosen)[0] == 0
    assert not files_holding(home.folder, "zorbet") and not assistant_with().graph_index.vocabulary


def test_each_login_of_a_callers_driver_has_its_own_index_which_a_change_of_rights_refreshes(library, login, tmp_path):
    def indexed_as(*auth):
        with neo4j.GraphDatabase.driver(login["uri"], auth=auth) as driver:
            index = Assistant(driver=driver, home=tmp_path / "shared", no_bank=True).graph_index
            return index.snapshot.names.folder.parent, index.snapshot.built

    with neo4j.GraphDatabase.driver(login["uri"], auth=("neo4j", login["password"])) as admin:
        administer = lambda command: admin.execute_query(command, database_="system")  # noqa: E731
        administer("CREATE OR REPLACE USER guest SET PASSWORD 'guest-password' CHANGE NOT REQUIRED")
        owner, guest = indexed_as("neo4j", login["password"]), indexed_as("guest", "guest-password")
        assert owner[0] != guest[0] and indexed_as("neo4j", login["password"]) == owner
        # Community has no GRANT. Like one, this is a write to the system database.
        administer("DROP USER guest")
        folder, built = indexed_as("neo4j", login["password"])
        assert folder == owner[0] and built > owner[1]


def test_counts_and_vectors_are_whole_in_files_and_short_on_a_screen(assistant, library, command, planned, plan):
    readings, vector = [hour + 1 / 3 for hour in range(48)], [(-1) ** place / (place + 7) for place in range(64)]
    library.write(
        "CREATE (:Meter {name: 'M1', n_tokens: 400, passAccuracy: 0.8, readings: $readings, embedding: $vector})",
        {"readings": readings, "vector": vector},
    )
    shown = plan("Meter", "a.n_tokens; a.passAccuracy; a.readings")
    assert planned("What does the meter hold?", shown).rows == [[400, 0.8, readings]]
    query = "MATCH (m:Meter) RETURN {pass: 17, fail: 3} AS marks, m.embedding AS embedding"
    answer = assistant.cypher(query)
    assert answer.rows == json.loads(command("cypher", query, "--format", "json")[1])["rows"]
    assert answer.rows == [[{"pass": 17, "fail": 3}, vector]]
    assert json.dumps(vector) in command("cypher", query, "--format", "csv")[1]
    assert "<vector of 64>" in command("cypher", query, "--format", "table")[1]
    assert shortened(answer).rows[0][1] == "<vector of 64>"
