"""Accuracy on small graphs in the shapes that tools and models build, with no model or with replayed replies.

  python benchmarks/shapes.py CASES --home FOLDER [--replies FOLDER] [--only NAME ...] [--show]

CASES holds a folder for each graph, with graph.cypher and questions.yaml. A question has `q`, `tags`, and `cypher`,
which gives the right rows. A list of several statements means that the rows of any one are right.

With --replies, each request to the model is written there as NAME.N.request.txt, and their system prompt as system.txt.
The reply is read from NAME.N.reply.txt. Run it once, have a model write each reply from those two files alone, and run
it again. A reply that needs repair gets NAME.N.repair.request.txt, to be answered in NAME.N.repair.reply.txt.
"""

import argparse
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import yaml

from qa_agent.assistant import Assistant
from qa_agent.errors import QaError
from qa_agent.evaluation.scoring import verdict
from qa_agent.execution import Answer, Status
from qa_agent.loading.load import reader
from qa_agent.models.base import MAX_TOKENS, Messages, ModelError, Reply, Schema
from qa_agent.server import Managed

OUTCOMES = ("right", "wrong", "offered", "declined", "no reply")
NO_REPLY = "No reply has been written."


@dataclass
class Replayed:
    """`question` is the NAME.N of the question that is being asked."""

    folder: Path
    question: str = ""
    name = "replayed"

    def complete(self, messages: Messages, schema: Schema = None, max_tokens: int = MAX_TOKENS) -> Reply:
        system, first, *repair = messages
        stem = f"{self.question}.repair" if repair else self.question
        turns = [first["content"], *(f"[{message['role']}]\n{message['content']}" for message in repair)]
        (self.folder / "system.txt").write_text(system["content"], encoding="utf-8")
        (self.folder / f"{stem}.request.txt").write_text("\n\n".join(turns) + "\n", encoding="utf-8")
        reply = self.folder / f"{stem}.reply.txt"
        if not reply.exists():
            raise ModelError(NO_REPLY)
        return Reply(reply.read_text(encoding="utf-8"))


def outcome(question: dict, answer: Answer, assistant: Assistant) -> str:
    if answer.message == NO_REPLY:
        return "no reply"
    if answer.status == Status.AMBIGUOUS:
        return "offered"
    statements = question["cypher"] if isinstance(question["cypher"], list) else [question["cypher"]]
    tables = [assistant.cypher(statement).rows for statement in statements]
    return verdict({"answers": tables}, answer).value


def score(case: Path, assistant: Assistant, model: Replayed | None, show: bool) -> Counter[str]:
    assistant.graph.write("MATCH (n) DETACH DELETE n")
    reader(case / "graph.cypher")(assistant.graph)
    outcomes: Counter[str] = Counter()
    for number, question in enumerate(yaml.safe_load((case / "questions.yaml").read_text(encoding="utf-8")), 1):
        if model:
            model.question = f"{case.name}.{number}"
        try:
            answer = assistant.ask(question["q"])
        except QaError as error:
            answer = Answer(question["q"], Status.ERROR, str(error))
        result = outcome(question, answer, assistant)
        # With no model, a question in another language need only not be answered wrongly.
        if model or result == "wrong" or "other-language" not in question["tags"]:
            outcomes[result] += 1
        if show and result not in ("right", "no reply"):
            print(f"  {result}, {case.name}.{number}: {question['q']}")
            print(f"    {answer.reading} {answer.message} {answer.choices or answer.rows[:4]}")
    return outcomes


def line(name: str, outcomes: Counter[str]) -> str:
    return f"{name:<22}" + "".join(f"{outcomes[kind]:>4} {kind}" for kind in OUTCOMES)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--home", type=Path, required=True, help="its graph `shapes` is replaced")
    parser.add_argument("--replies", type=Path)
    parser.add_argument("--only", nargs="+", default=())
    parser.add_argument("--show", action="store_true", help="print each question that is not answered rightly")
    parser.add_argument("--keep-server", action="store_true")
    args = parser.parse_args()
    cases = [path.parent for path in sorted(args.cases.glob("*/graph.cypher"))]
    cases = [case for case in cases if not case.name.startswith("load-") and case.name in (args.only or [case.name])]
    model = Replayed(args.replies) if args.replies else None
    if model:
        model.folder.mkdir(parents=True, exist_ok=True)

    server = Managed.named(args.home, "shapes")
    if not server.folder.exists():
        with server.loading(), server.replacement():
            pass
    login = server.start()[1]
    total: Counter[str] = Counter()
    try:
        for case in cases:
            started = time.process_time()
            with (
                tempfile.TemporaryDirectory() as home,
                Assistant(home=Path(home), uri=login.uri, password=login.password, no_bank=True, model=model) as asker,
            ):
                outcomes = score(case, asker, model, args.show)
            print(f"{line(case.name, outcomes)}  {time.process_time() - started:.1f} s CPU", flush=True)
            total += outcomes
    finally:
        if not args.keep_server:
            server.stop()
    print(f"{line('all', total)}  {100 * total['right'] / total.total():.1f}% right")


if __name__ == "__main__":
    main()
