"""Writes OUT_FOLDER/NAME.txt for each Spider database, keeping the lines whose Plan gives the gold rows."""

import argparse
import gzip
import json
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from qa_agent.catalog import Catalog
from qa_agent.compiler import compile_plan
from qa_agent.errors import QaError
from qa_agent.evaluation.scoring import verdict
from qa_agent.execution import Answer, Status
from qa_agent.graph import Graph
from qa_agent.graph.values import plain
from qa_agent.plan import PlanError, check
from training import graphs
from training.notation import read_plan
from training.spider.schema import Schema, Unsupported
from training.spider.translate import translate

HELD_OUT = frozenset(Path(__file__).with_name("held_out.txt").read_text().split())
KEPT = "kept"
Question = dict[str, Any]
RowsOf = Callable[[str], list[list[Any]]]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.spider", description=__doc__)
    parser.add_argument("spider_folder", type=Path, help="holds a folder for each database")
    parser.add_argument("out_folder", type=Path)
    parser.add_argument("--work", type=Path, help="holds the indexes and the scratch server (default: OUT_FOLDER/work)")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="convert only these databases")
    arguments = parser.parse_args()
    work = arguments.work or arguments.out_folder / "work"
    sources = sorted(path.parent for path in arguments.spider_folder.glob("*/questions.jsonl.gz"))
    sources = [source for source in sources if source.name not in HELD_OUT]
    sources = [source for source in sources if not arguments.only or source.name in arguments.only]
    if not sources:
        parser.error(f"{arguments.spider_folder} has no database to convert. Each needs NAME/questions.jsonl.gz.")

    arguments.out_folder.mkdir(parents=True, exist_ok=True)
    outcomes: Counter[str] = Counter()
    with graphs.scratch_graph(work) as graph:
        for source in sources:
            if snapshot := graphs.stored_snapshot(source, work):
                graphs.load(source, graph)
            else:
                snapshot = graphs.build_snapshot(source, graph, work)
            converted = list(convert(source, snapshot.catalog, row_reader(graph, snapshot.catalog)))
            outcomes.update(outcome for outcome, _ in converted)
            lines = dict.fromkeys(f"{line}\n" for outcome, line in converted if outcome == KEPT)
            (arguments.out_folder / f"{source.name}.txt").write_text("".join(lines), encoding="utf-8")
    for outcome, count in outcomes.most_common():
        print(f"{count:6} {outcome}")


def convert(source: Path, catalog: Catalog, rows_of: RowsOf) -> Iterator[tuple[str, str]]:
    """For each question, `KEPT` or the reason to leave it out, and its line."""
    database = sqlite3.connect(":memory:")
    database.deserialize(gzip.decompress((source / f"{source.name}.sqlite.gz").read_bytes()))
    schema = Schema(database, catalog)
    originals = read_questions(source / "questions.jsonl.gz")
    # A rewording hides the schema's words, so the original wording decides its Plan.
    wordings = {question["id"].removeprefix("spider"): question["question"] for question in originals}
    for question in originals + read_questions(source / "reworded.jsonl.gz"):
        wording = wordings.get(question["id"].removeprefix("spider").removeprefix("syn")) or question["question"]
        outcome, notation = verified_notation(question, wording, schema, rows_of)
        yield outcome, f"{' '.join(question['question'].split())} || {notation}"
    database.close()


def verified_notation(question: Question, wording: str, schema: Schema, rows_of: RowsOf) -> tuple[str, str]:
    for count_rows in (False, True):
        try:
            notation = translate(question["sql"], wording, schema, count_rows)
        except Unsupported as reason:
            return f"not translated: {reason}", ""
        try:
            answer = Answer(wording, Status.ANSWERED, rows=rows_of(notation))
        except (PlanError, QaError, ValueError):
            return "the Plan is refused", notation
        if verdict(question, answer) == "right":
            return KEPT, notation
    return "the rows differ from the gold", notation


def row_reader(graph: Graph, catalog: Catalog) -> RowsOf:
    @cache
    def rows_of(notation: str) -> list[list[Any]]:
        query = compile_plan(check(read_plan(notation), catalog))
        return [[plain(cell) for cell in row] for row in graph.read(query.cypher, query.parameters).rows]

    return rows_of


def read_questions(path: Path) -> list[Question]:
    if not path.exists():
        return []
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


if __name__ == "__main__":
    main()
