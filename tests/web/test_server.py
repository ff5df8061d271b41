"""What the server refuses, and that visitors stay apart. Every request goes to a server that the test started."""

import asyncio
import html
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import httpx2
import psutil
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from qa_agent.cli.main import main
from qa_agent.models import Reply
from qa_agent.server import Managed
from qa_agent.settings import Settings
from qa_agent.web import routes
from qa_agent.web.graphs import Graphs

TABLE = b"id,name\n1,Ada\n2,Bo\n"


@pytest.fixture(scope="module")
def http():
    with httpx2.Client(trust_env=False, timeout=120) as client:
        yield client


class Visitor:
    def __init__(self, http, site):
        self.http, self.headers = http, {"Authorization": f"Bearer {site.token}"}
        key = http.post(f"{site.base}/visits", headers=self.headers).json()["key"]
        self.base = f"{site.base}/visits/{key}"

    def get(self, path):
        return self.http.get(self.base + path, headers=self.headers)

    def post(self, path, files=None, **fields):
        return self.http.post(self.base + path, data=fields, files=files, headers=self.headers)

    def say(self, line):
        return html.unescape(self.post("/say", line=line).text)

    def upload(self, file_name, content=TABLE, name="sent", **fields):
        return self.post("/upload", [("files", (file_name, content))], name=name, **fields)


@pytest.fixture
def visitor(http, site):
    return Visitor(http, site)


def test_the_command_prints_its_address_first_and_listens_on_loopback_alone(shop, http, tmp_path):
    command = [Path(sys.executable).with_name("qa-agent"), "serve", "--graph", "shop", "--no-bank", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=tmp_path) as server:
        try:
            address = server.stdout.readline().strip()
            assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[\w-]{32}", address)
            assert "<title>qa-agent" in http.get(address).text
            listening = [each for each in psutil.Process(server.pid).net_connections() if each.status == "LISTEN"]
            assert [each.laddr.ip for each in listening] == ["127.0.0.1"]
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0


def test_a_busy_port_and_a_weak_token_are_named(site, capsys, monkeypatch):
    assert main(["serve", "--port", str(site.port)]) == 2
    assert "Name another --port" in capsys.readouterr().err
    monkeypatch.setenv("QA_AGENT_TOKEN", "short")
    assert main(["serve", "--port", "0"]) == 2
    assert "QA_AGENT_TOKEN needs" in capsys.readouterr().err


def test_every_route_needs_the_token(http, site, visitor):
    key = visitor.base.rpartition("/")[2]
    every_route = [*routes.router.routes, *routes.in_visit.routes]
    calls = [(*route.methods, route.path.format(key=key, place=0, name="a.csv")) for route in every_route]
    calls += [("GET", "/static/page.js"), ("POST", "/mcp"), ("GET", "/mcp"), ("GET", "/no-such-page")]
    assert len(calls) > 20
    for method, path in calls:
        for wrong in ({}, {"params": {"token": "é"}}, {"headers": {"Authorization": f"Bearer {site.token}x"}}):
            assert http.request(method, site.base + path, **wrong).status_code == 401, path


@pytest.mark.parametrize("path", ["/", "/mcp"])
@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "other.example"}, 421),
        ({"Host": "localhost.other.example"}, 421),
        ({"Host": "192.0.2.1"}, 421),
        ({"Host": "[::1"}, 421),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_another_host_or_origin_is_refused(http, site, path, headers, status):
    assert http.post(site.base + path, params={"token": site.token}, headers=headers).status_code == status


def test_an_allowed_name_is_served_and_requests_are_limited(http, serve):
    with serve(host_names=frozenset({"graph.example"}), most_requests=3) as site:
        assert [http.get(site.base).status_code for _ in range(4)] == [401, 401, 401, 429]
        headers = {"Host": "graph.example", "Origin": "https://graph.example"}
        replies = [http.get(site.address, headers=headers) for _ in range(4)]
    assert [reply.status_code for reply in replies] == [200, 200, 200, 429]
    assert replies[-1].headers["Retry-After"] == "10"
    assert "default-src 'none'" in replies[0].headers["Content-Security-Policy"]


def test_sizes_are_limited_whether_or_not_they_are_declared(http, serve):
    with serve(largest_upload=10_000) as site:
        visitor = Visitor(http, site)
        refused = visitor.upload("big.csv", TABLE * 1000)
        assert refused.status_code == 413 and "limit of 0.01 MB" in refused.text
        start = b'--x\r\nContent-Disposition: form-data; name="files"; filename="a.csv"\r\n\r\n'
        headers = visitor.headers | {"Content-Type": "multipart/form-data; boundary=x"}
        undeclared = http.post(f"{visitor.base}/upload", content=iter([start, TABLE * 1000]), headers=headers)
        assert undeclared.status_code == 413
        assert visitor.post("/say", line="x" * 1_000_001).status_code == 413


def test_a_read_only_server_answers_and_changes_nothing(http, serve):
    with serve(read_only=True) as site:
        visitor, definitions = Visitor(http, site), site.assistant.settings.definitions
        before = definitions.read_text()
        card = visitor.say("How many suppliers are there?")
        assert "is 12." in card and ">Keep<" not in card and "Load a spreadsheet" not in http.get(site.address).text
        assert "read-only" in visitor.say("/keep count") and "read-only" in visitor.say("/define Customer: punter")
        for refused in (visitor.post("/answers/0/keep", name="count"), visitor.upload("a.csv"), visitor.post("/load")):
            assert refused.status_code == 403 and "read-only" in refused.text
        assert definitions.read_text() == before


def test_a_visitor_can_name_no_path(visitor, site, http, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    visitor.say("Which products are in Dairy?")
    for name in (tmp_path / "out.md", "../out.md", "~/out.md", r"..\out.md", "C:out.md"):
        for command in ("/export", "/export all", "/save", "/draw"):
            assert "No path on the server" in visitor.say(f"{command} {name}")
    assert "No path on the server" in visitor.upload("../out.csv").text
    refused = visitor.upload("a.csv", mapping="tables: {a: {label: 'A=../out.csv'}}").text
    assert "cannot be a name" in refused and "qa-agent-upload" not in refused
    assert "cannot name a graph" in visitor.upload("a.csv", name="../out").text
    assert http.post(f"{site.base}/visits", data={"graph": "../shop"}, headers=visitor.headers).status_code == 403
    assert http.get(f"{site.base}/static/..%2Fguard.py", headers=visitor.headers).status_code == 404
    assert "was refused" in visitor.say(f"/cypher LOAD CSV FROM '{(tmp_path / 'a.csv').as_uri()}' AS row RETURN row")
    download = visitor.post("/say", line="/save out.md")
    assert "out.md" in download.headers["Content-Disposition"] and "Smoked Raclette" in download.text
    assert list(tmp_path.iterdir()) == []


def test_a_visitor_can_run_no_load_script(visitor, home):
    for name in ("graph.cypher", "graph.jsonl", "neo4j.dump", "tables.csv.gz", "mapping.yaml"):
        refused = visitor.upload(name, b"CREATE (:Made);")
        assert refused.status_code == 403 and "is not a table" in refused.text
    assert "exported graph" in visitor.upload("nodes.csv", b"id:ID,:LABEL\n1,Made\n").text
    assert visitor.upload("empty.csv", b"").text.startswith("empty.csv is empty")
    assert "nothing to load" in visitor.post("/load").text
    assert Managed.named(home, "sent").store() is None


def test_the_owners_other_graphs_are_out_of_reach(visitor, site, http, home):
    private = Managed.named(home, "private-to-the-owner")
    with private.loading(), private.replacement():
        pass
    assert private.name not in visitor.get("").json()["graphs"]
    assert http.post(f"{site.base}/visits", data={"graph": private.name}, headers=visitor.headers).status_code == 403
    assert "is taken" in visitor.upload("a.csv", name=private.name).text


def test_only_a_graph_that_began_on_the_page_is_listed_as_loaded_there(site, tmp_path):
    with closing(Graphs(site.assistant.settings)) as graphs:
        graphs.open()
        graphs.settings = replace(graphs.settings, home=tmp_path)
        histories = {"owners": ["owner", "visitor"], "taken-back": ["visitor", "owner"], "sent": ["visitor", "visitor"]}
        for name, loaders in histories.items():
            managed = Managed.named(tmp_path, name)
            for loader in loaders:
                with managed.loading(), managed.replacement():
                    pass
                if loader == "visitor":
                    graphs.mark_uploaded(managed)
        assert graphs.names() == ["shop", "sent"]


def test_with_no_graph_named_a_file_is_taken_and_the_sample_is_not_built(http, serve, tmp_path):
    with serve(settings=Settings.load(home=tmp_path)) as site:
        visitor = Visitor(http, site)
        start = visitor.get("").json()
        assert start["graphs"] == ["films"] and "Drop a spreadsheet" in start["html"]
        assert visitor.get("/completions?typed=Hugo").json() == []
        assert "2 Person nodes" in visitor.upload("people.csv").json()["html"]
        mistake = visitor.upload("people.csv", mapping="tables: {people: {lable: Person}}").text
        assert mistake.startswith("The mapping, at tables > people > lable: a mapping has no such setting.")
    assert not Managed.named(tmp_path, "films").folder.exists()


def test_a_suggestion_is_not_read_as_a_follow_up(visitor):
    questions = re.findall(r'data-do="suggest" data-line="([^"]+)"', visitor.get("").json()["html"])
    assert len(questions) == 5
    visitor.say("Which customers are in Germany?")
    for question in questions:
        card = visitor.post("/say", line=html.unescape(question), alone=True).text
        assert 'class="summary"' in card and "follows the last question" not in card
    report = visitor.get("/files/report.html").text
    assert report.count("<section") == 5 and "What can I ask?" not in report


def test_a_visitors_cypher_only_reads_and_sees_nothing_hidden(visitor, shop):
    [[contact]] = shop.read("MATCH (s:Supplier {city: 'Bari'}) RETURN s.contactName").rows
    whole_node = visitor.say("/cypher MATCH (s:Supplier {city: 'Bari'}) RETURN s")
    assert "Oliveto" in whole_node and "Your own Cypher" in whole_node and "model" not in whole_node
    drawing = visitor.get("/answers/0/network").text
    assert "Oliveto" in drawing and contact not in drawing + whole_node
    assert contact not in visitor.say("/cypher MATCH (s:Supplier {city: 'Bari'}) RETURN s.contactName")
    assert 'class="problem"' in visitor.say("/cypher MATCH (n) DETACH DELETE n")
    assert shop.read("MATCH (n) RETURN count(n)").rows == [[450]]


def test_twenty_people_at_once_each_follow_up_their_own_answer(http, site, shop):
    query = "MATCH (c:Customer)-->(o:Order) RETURN c.companyName, count(o) ORDER BY count(o) DESC LIMIT 20"
    customers = shop.read(query).rows
    together = threading.Barrier(len(customers))

    def follow_up(name):
        visitor = Visitor(http, site)
        visitor.say(f"Which orders has {name} placed?")
        together.wait(120)
        count = int(re.search(r"<strong[^>]*>(\d+)", visitor.say("how many is that?"))[1])
        record = visitor.post("/say", line="/save all.json").json()
        return [name, count] if len(record["turns"]) == 2 else None

    with ThreadPoolExecutor(len(customers)) as pool:
        assert list(pool.map(follow_up, [name for name, _ in customers])) == customers


def test_one_conversation_cannot_be_reached_from_another(http, site, visitor):
    visitor.say("How many suppliers are there?")
    other = Visitor(http, site)
    assert other.get("/answers/0/cypher").status_code == 403 and other.get("").json()["turns"] == 0
    other.base = visitor.base[:-1]
    assert other.get("").status_code == 404
    # A tab that missed an answer must not follow it up unseen.
    assert visitor.post("/say", line="only in Italy", seen=0).status_code == 409


def test_a_stop_does_not_wait_for_the_model_and_its_late_reply_is_dropped(http, serve):
    asked, release = threading.Event(), threading.Event()

    class SlowModel:
        name = "slow"

        def complete(self, *_):
            asked.set()
            release.wait(120)
            return Reply("s:Supplier || || count(s) ||")

    with serve(SlowModel()) as site, ThreadPoolExecutor(1) as pool:
        visitor = Visitor(http, site)
        reply = pool.submit(visitor.say, "Tally our vendors")
        assert asked.wait(120)
        assert "still running" in visitor.say("And another")
        visitor.post("/stop")
        assert "Stopped before it finished" in reply.result(60)
        release.set()
        assert "is 12." in visitor.say("Tally our vendors")
        turns = visitor.post("/say", line="/save all.json").json()["turns"]
    assert [turn["status"] for turn in turns] == ["error", "answered"]


def test_an_mcp_client_plans_and_runs_a_question_over_http(site, shop):
    question = "How much did we spend on getting things to Acorn Street Grocers?"
    [[freight]] = shop.read("MATCH ({companyName: 'Acorn Street Grocers'})-->(o:Order) RETURN sum(o.freight)").rows

    async def talk():
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {site.token}"}, trust_env=False, timeout=120) as http,
            Client(streamable_http_client(f"{site.base}/mcp", http_client=http)) as client,
        ):
            request = (await client.call_tool("planning_request", {"question": question})).structured_content
            assert "steps || where || show || order" in request["rules"] and "contactName" not in request["request"]
            mention = re.search(r'(M\d+) "Acorn Street Grocers": Customer', request["request"])[1]
            plan = f"c:Customer o:c>PURCHASED>Order || c == {mention} || sum(o.freight) ||"
            given = {"question": question, "request_id": request["request_id"], "plan": plan}

            mistaken = await client.call_tool("run_plan", given | {"plan": plan.replace("freight", "postage")})
            assert mistaken.is_error and "postage" in mistaken.content[0].text
            another = await client.call_tool("run_plan", given | {"question": "How much for Oliveto Sarnelli?"})
            assert another.is_error and "planning_request" in another.content[0].text
            writing = await client.call_tool("run_plan", given | {"plan": "cypher: MATCH (n) DETACH DELETE n"})
            assert writing.structured_content["status"] == "declined"
            return (await client.call_tool("run_plan", given)).structured_content

    answer = asyncio.run(talk())
    assert answer["planner"] == "model" and answer["rows"] == [[pytest.approx(freight)]]
    assert "Acorn Street Grocers" in answer["reading"] and site.assistant.model is None
