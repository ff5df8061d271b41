"""What we are timed beside, as its users would write it. It may run in an environment without qa-agent."""

import json
import os
import sys
import time
from pathlib import Path


def bare() -> None:
    sys.modules.update(dict.fromkeys(("numpy", "pandas", "pyarrow")))  # As in an environment with only the driver.
    import neo4j

    with neo4j.GraphDatabase.driver(os.environ["NEO4J_URI"], auth=("neo4j", os.environ["NEO4J_PASSWORD"])) as driver:
        print(json.dumps([row.values() for row in driver.execute_query(os.environ["CYPHER"], database_="neo4j")[0]]))


def chain(question: str, runs: str = "1") -> None:
    from langchain_neo4j import GraphCypherQAChain, Neo4jGraph
    from langchain_openai import ChatOpenAI

    graph = Neo4jGraph(username="neo4j", refresh_schema=False)
    graph.structured_schema = json.loads(Path(os.environ["SCHEMA"]).read_text())
    made = GraphCypherQAChain.from_llm(
        ChatOpenAI(model="mock"), graph=graph, allow_dangerous_requests=True, return_intermediate_steps=True, top_k=100
    )
    seconds = []
    for _ in range(int(runs)):
        started = time.perf_counter()
        found = made.invoke({"query": question})["intermediate_steps"][1]["context"]
        seconds.append(time.perf_counter() - started)
    print(json.dumps({"rows": [list(row.values()) for row in found], "seconds": seconds}))


def tokens(path: str) -> None:
    """Counted with OpenAI's o200k_base, which this package holds, so nothing is downloaded."""
    import bpe_openai

    encoding = bpe_openai.get_encoding("o200k_base")
    print(json.dumps([len(encoding.encode(text)) for text in json.loads(Path(path).read_text())]))


if __name__ == "__main__":
    {"bare": bare, "chain": chain, "tokens": tokens}[sys.argv[1]](*sys.argv[2:])
