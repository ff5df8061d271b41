"""How fast `qa-agent serve` answers on the sample shop:  ./run python -m benchmarks.page

The server is a process of its own. Its Neo4j is running and has planned these queries before, so it is warm.
"""

import os
import re
import statistics
import subprocess
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from tempfile import TemporaryDirectory

import httpx2
import psutil

from benchmarks.speed_parts.common import PROGRAM, figure
from qa_agent.assistant import Assistant
from tests.browser import chromium

PEOPLE = 20
ROUNDS = 3
QUESTIONS = [
    "How many suppliers are there?",
    "Which products are in Dairy?",
    "How many orders are there per month?",
    "How many products are there in each category?",
    "Which customers are in Germany?",
    "List the orders",
]
# Resolves with the milliseconds from the question to its card being laid out, and to its chart or network.
_TIMED_QUESTION = """async question => {
    const until = async test => {
        while (!test()) await new Promise(resume => setTimeout(resume, 2));
    };
    const cards = document.getElementById("cards"), before = cards.lastElementChild, started = performance.now();
    document.getElementById("line").value = question;
    document.getElementById("asking").requestSubmit();
    await until(() => cards.lastElementChild !== before && cards.lastElementChild.offsetHeight);
    const card = cards.lastElementChild, answered = performance.now() - started;
    const chart = card.querySelector(".chart"), hasNetwork = card.querySelector("[data-opens]");
    await until(() => (!chart || chart.naturalWidth) && (!hasNetwork || card.querySelector(".panel *")));
    if (card.querySelector(".problem") && !card.querySelector(".choices")) throw new Error(card.textContent);
    return [answered, chart || hasNetwork ? performance.now() - started - answered : null];
}"""


@contextmanager
def served(graph: str) -> Iterator[tuple[str, psutil.Process]]:
    command = [PROGRAM, "serve", "--graph", graph, "--no-bank", "--port", "0"]
    with (
        TemporaryDirectory() as folder,
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=folder) as server,
    ):
        try:
            yield server.stdout.readline().strip(), psutil.Process(server.pid)
        finally:
            server.terminate()


def processor_seconds(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])


def one_person(address: str, assistant: Assistant) -> None:
    """Each question is asked in this process and then on the page, in turn, so that both meet the same load."""
    with chromium() as browser:
        page = browser.new_page()
        page.goto("about:blank")
        started = time.perf_counter()
        page.goto(address)
        page.wait_for_selector(".welcome")
        page.evaluate(_TIMED_QUESTION, QUESTIONS[0])
        figure("From opening the page to its first answer", time.perf_counter() - started, "s", most=1)
        added, pictures = [], []
        for question in QUESTIONS * ROUNDS:
            page.evaluate(_TIMED_QUESTION, "/new")  # Or it would be read as a follow-up on the page alone.
            started = time.perf_counter()
            assistant.ask(question)
            bare = 1000 * (time.perf_counter() - started)
            answered, drawn = page.evaluate(_TIMED_QUESTION, question)
            added.append(answered - bare)
            pictures += [drawn] if drawn else []
    figure("Added to a question by the page, median", statistics.median(added), "ms", most=100)
    figure("  the most", max(added), "ms")
    figure("A chart or network follows after, median", statistics.median(pictures), "ms")


def processor_time(http: httpx2.Client, assistant: Assistant, server: psutil.Process) -> None:
    """Unlike a wait, this changes little on a busy machine. Neo4j's and the browser's are not counted."""
    visit, questions = f"/visits/{http.post('/visits').json()['key']}", QUESTIONS * ROUNDS
    ours, servers = time.process_time(), processor_seconds(server)
    for question in questions:
        assistant.ask(question)
    bare = time.process_time() - ours
    for question in questions:
        http.post(f"{visit}/say", data={"line": "/new"})
        http.post(f"{visit}/say", data={"line": question}).raise_for_status()
    served_in = processor_seconds(server) - servers
    figure("Processor time of a question, with no page", 1000 * bare / len(questions), "ms")
    figure("  in the server, with its HTML", 1000 * served_in / len(questions), "ms")
    servers = processor_seconds(server)
    for width in range(800, 810):
        http.get(f"{visit}/answers/3/chart", params={"width": width}).raise_for_status()
    figure("  of a chart", 100 * (processor_seconds(server) - servers), "ms")


def many_people(http: httpx2.Client, assistant: Assistant, server: psutil.Process) -> None:
    """All send at the same instant: a question of their own, then a follow-up, then one with a chart."""
    query = f"MATCH (c:Customer)-->(o:Order) RETURN c.companyName, count(o) ORDER BY count(o) DESC LIMIT {PEOPLE}"
    customers = assistant.graph.read(query).rows
    together = threading.Barrier(PEOPLE)
    answers, charts = [], []

    def person(customer: list) -> bool:
        name, orders = customer
        visit = f"/visits/{http.post('/visits').json()['key']}"
        cards = []
        for line in (f"Which orders has {name} placed?", "how many is that?", QUESTIONS[3]):
            if line == QUESTIONS[3]:
                http.post(f"{visit}/say", data={"line": "/new"})
            together.wait()
            started = time.perf_counter()
            cards.append(http.post(f"{visit}/say", data={"line": line}).text)
            answers.append(time.perf_counter() - started)
        http.get(f"{visit}/answers/2/chart", params={"width": 900 + customers.index(customer)}).raise_for_status()
        charts.append(time.perf_counter() - started)
        return f"There are {orders} results" in cards[0] and bool(re.search(rf"<strong[^>]*>{orders}<", cards[1]))

    before = processor_seconds(server)
    with ThreadPoolExecutor(PEOPLE) as pool:
        right = sum(pool.map(person, customers))
    figure(f"Of {PEOPLE} people at once, those with their own right answers", right, least=PEOPLE)
    figure("  the wait for an answer, 95th percentile", statistics.quantiles(answers, n=20)[-1], "s", most=2)
    figure("  the wait for an answer and its chart, 95th percentile", statistics.quantiles(charts, n=20)[-1], "s")
    figure("  the server's processor time for all of it", processor_seconds(server) - before, "s")


def main() -> None:
    with Assistant(graph="shop", no_bank=True) as assistant:
        for question in QUESTIONS:
            assistant.ask(question)
        with served("shop") as (address, server):
            one_person(address, assistant)
            base, _, token = address.partition("/?token=")
            headers = {"Authorization": f"Bearer {token}"}
            with httpx2.Client(base_url=base, headers=headers, trust_env=False, timeout=600) as http:
                processor_time(http, assistant, server)
                many_people(http, assistant, server)
    print(f"On {os.cpu_count()} cores, at a load of {psutil.getloadavg()[0]:.1f}.")


if __name__ == "__main__":
    main()
