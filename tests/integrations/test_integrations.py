"""With the real MCP client, real LangChain and a real driver."""

import asyncio
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import neo4j
import pytest
from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from mcp import Client, StdioServerParameters

from qa_agent import Assistant, Refused
from qa_agent.desk.conversation import Conversation
from qa_agent.integrations import mcp
from qa_agent.integrations.langchain import ChatModel, qa_chain, qa_tool
from qa_agent.integrations.mcp import build_server
from qa_agent.server import Managed


@pytest.fixture(scope="module")
def assistant(settings_for):
    with Assistant(settings_for("shop", no_bank=True)) as opened:
        yield opened


def test_an_mcp_client_asks_follows_up_and_is_kept_from_writing(shop, tmp_path):
    (tmp_path / "qa-agent.yaml").write_text("hidden: [contactName]\n")
    start = ["-c", "import sys; from qa_agent.cli.main import main; sys.exit(main())"]
    command = [*start, "mcp", "--graph", "shop", "--no-bank"]
    server = StdioServerParameters(command=sys.executable, args=command, env=dict(os.environ), cwd=tmp_path)

    async def talk():
        async with Client(server) as client:

            async def call(tool, **arguments):
                return (await client.call_tool(tool, arguments)).structured_content

            tools = (await client.list_tools()).tools
            assert [tool.name for tool in tools] == [
                "ask",
                "planning_request",
                "run_plan",
                "more_rows",
                "schema",
                "cypher",
                "search",
                "similar",
            ]
            assert all(tool.annotations.read_only_hint for tool in tools)
            assert "(Supplier)-[:SUPPLIES]->(Product)" in (await call("schema"))["result"]
            orders = await call("ask", question="List the orders")
            assert len(orders["rows"]) == 100 and orders["truncated"] and "first 100 of 350" in orders["message"]
            assert (await call("ask", question="how many is that?", after=orders["id"]))["rows"] == [[350]]
            assert (await call("cypher", query="RETURN $n + 1", parameters={"n": 1}))["rows"] == [[2]]
            for query in ("MATCH (n) DETACH DELETE n", "MATCH (c:Customer) RETURN c.contactName"):
                assert (await call("cypher", query=query))["status"] == "declined"
            assert "contactName" not in str((await call("cypher", query="MATCH (c:Customer) RETURN c"))["rows"])
            for tool, arguments in [("ask", {"question": "1", "after": "gone"}), ("cypher", {"query": "RETURN 1/0"})]:
                assert (await client.call_tool(tool, arguments)).is_error

    asyncio.run(talk())
    assert shop.read("MATCH (n) RETURN count(n)").rows == [[450]]


def test_mcp_search_results_can_be_followed_up(assistant):
    async def talk():
        async with Client(build_server(lambda: assistant)) as client:
            found = (await client.call_tool("search", {"words": "dairy", "top": 3})).structured_content
            question = {"question": "which products are in the first one?", "after": found["id"]}
            return found, (await client.call_tool("ask", question)).structured_content

    found, answer = asyncio.run(talk())
    assert found["results"][0]["properties"]["categoryName"] == "Dairy"
    assert answer["rows"] == assistant.ask("Which products are in Dairy?").rows


def test_every_mcp_tool_is_capped_and_says_so(assistant, monkeypatch):
    async def talk():
        async with Client(build_server(lambda: assistant)) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                assert len(result.content[0].text) <= mcp.MOST_CHARACTERS, tool
                return result.structured_content

            first = await call("cypher", query="MATCH (o:Order) RETURN o ORDER BY o.orderID", max_rows=10_000)
            rows = first["rows"]
            assert f"first {len(rows)} of 350" in first["message"]
            while len(rows) < 350:
                rows += (await call("more_rows", id=first["id"], start=len(rows)))["rows"]
            assert len({row[0]["properties"]["orderID"] for row in rows}) == len(rows) == 350

            one_cell = await call("cypher", query=f"MATCH (n) RETURN collect(n) // {'x' * 50_000}")
            assert "(cut from" in one_cell["rows"][0][0] and "(cut from" in one_cell["cypher"]
            await call("ask", question="word " * 20_000)
            await call("planning_request", question="Which suppliers sell the products that customers order most?")
            found = await call("search", words="dairy cheese italy", top=50)
            assert f"only the best {len(found['results'])} of 50" in found["message"]
            alike = await call("similar", name="Smoked Raclette")
            assert alike["rows"] == Conversation(assistant).similar("Smoked Raclette").rows
            assert "Smoked Raclette" in alike["reading"]
            monkeypatch.setattr(mcp, "MOST_CHARACTERS", 1500)
            assert "Give `word`" in (await call("schema"))["result"]
            assert "Cut" not in (await call("schema", word="category"))["result"]

    asyncio.run(talk())


def test_an_mcp_cancellation_stops_the_query(settings_for, shop, eventually):
    endless = (
        "MATCH (a), (b), (c), (d), (e) WHERE a.freight + b.freight + c.freight = d.freight + e.freight RETURN count(*)"
    )

    def running():
        query = "SHOW TRANSACTIONS YIELD currentQuery WHERE currentQuery STARTS WITH 'MATCH (a), (b)' RETURN count(*)"
        return shop.read(query).rows[0][0]

    async def talk(assistant):
        async with Client(build_server(lambda: assistant)) as client:
            call = asyncio.create_task(client.call_tool("cypher", {"query": endless}))
            assert await asyncio.to_thread(eventually, running)
            call.cancel()
            assert await asyncio.to_thread(eventually, lambda: not running())
            return (await client.call_tool("cypher", {"query": "RETURN 1"})).structured_content

    with Assistant(settings_for("shop", no_bank=True, timeout=150)) as assistant:
        assert asyncio.run(talk(assistant))["rows"] == [[1]]


def test_the_chain_takes_query_and_gives_result(assistant):
    chain = qa_chain(assistant, top_k=5, return_intermediate_steps=True)
    count, listed, declined = chain.batch([{"query": "How many products are there?"}, "List the products", "Zorble?"])
    assert "\n45\n" in count["result"] and count["intermediate_steps"][0]["query"].startswith("MATCH")
    assert "first 5 of 45" in listed["result"] and listed["truncated"] and declined["result"].startswith("Not answered")
    direct = qa_chain(assistant, return_direct=True)
    rows = asyncio.run(direct.ainvoke({"query": "how many is that?", "after": [listed["answer"]]}))["result"]
    assert [list(row.values()) for row in rows] == [[45]]
    with pytest.raises(Refused):
        direct.invoke("Zorble?")


def test_an_agent_calls_the_tool(assistant):
    class Caller(GenericFakeChatModel):
        def bind_tools(self, tools, **_):
            return self

    call = {"name": "ask_graph", "args": {"query": "How many suppliers are there?"}, "id": "1"}
    agent = create_agent(Caller(messages=iter([AIMessage("", tool_calls=[call]), "Done."])), [qa_tool(assistant)])
    message = agent.invoke({"messages": [("user", "Count them.")]})["messages"][2]
    assert "\n12\n" in message.content and message.artifact["rows"] == [[12]]


def test_the_tool_follows_up_by_id(assistant):
    tool = qa_tool(assistant)
    answer_id = tool.invoke({"query": "Which products are discontinued?"}).rpartition("id: ")[2]
    assert "\n4\n" in asyncio.run(tool.ainvoke({"query": "how many is that?", "after": answer_id}))
    assert "No recent answer" in tool.invoke({"query": "how many is that?", "after": "unknown"})


def test_questions_can_be_awaited_together(assistant):
    async def ask_both():
        return await asyncio.gather(*map(assistant.ask_async, ["List the suppliers", "How many orders are there?"]))

    suppliers, orders = asyncio.run(ask_both())
    assert len(suppliers.rows) == 12 and orders.rows == [[350]]
    assert asyncio.run(assistant.ask_async("how many is that?", [suppliers])).rows == [[12]]


def test_a_notebook_is_given_a_table_and_a_chart(assistant):
    shown = assistant.cypher(
        "UNWIND [['<b>$1', 3], ['b', 4]] AS row RETURN row[0] AS name, row[1] AS size"
    )._repr_html_()
    assert "<svg" in shown and "<td>&lt;b&gt;$1</td>" in shown and "<b>" not in shown
    assert "Not answered" in assistant.cypher("CREATE (n)")._repr_html_()


def test_a_langchain_model_can_plan(assistant):
    stage = {"steps": [{"id": "s", "from": "", "via": "Supplier", "max": 1, "flags": []}], "show": ["count(s)"]}
    reply = json.dumps({"stages": [stage | {"where": [], "order": [], "top": 0, "per": []}]})
    with Assistant(assistant.settings, model=ChatModel(GenericFakeChatModel(messages=iter([reply])))) as modelled:
        answer = modelled.ask("Tally up our vendors")
    assert (answer.planner, answer.rows) == ("model", [[12]])


def test_a_callers_driver_is_shared_by_threads_and_left_open(shop, home):
    login = Managed.named(home, "shop").start()[1]
    counts = {"products": 45, "suppliers": 12, "customers": 35, "orders": 350}
    with neo4j.GraphDatabase.driver(login.uri, auth=("neo4j", login.password)) as driver:
        with Assistant(driver=driver, no_bank=True) as assistant, ThreadPoolExecutor(8) as pool:
            answers = pool.map(assistant.ask, [f"How many {things} are there?" for things in counts] * 4)
            assert [answer.rows for answer in answers] == [[[count]] for count in counts.values()] * 4
            frame = assistant.ask("What is the latest order date?").to_frame()
        assert driver.execute_query("RETURN 1").records[0][0] == 1
    assert [dtype.kind for dtype in frame.dtypes].count("M") == 1
