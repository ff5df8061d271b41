"""Scores the local parser on graphs that it was not trained on, one graph at a time.

    python -m training.score FOLDER --work DIR

FOLDER holds a folder for each graph, with graph.jsonl.gz, types.json, one or more *.questions.jsonl[.gz] files as
`qa-agent eval` reads them, and perhaps vocabulary.json. What happened to each question is kept for `calibrate`.
"""

import argparse
import json
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from qa_agent.assistant import Assistant
from qa_agent.errors import QaError
from qa_agent.evaluation.questions import Line, read_questions
from qa_agent.evaluation.scoring import Verdict, declines, verdict
from qa_agent.execution import Answer, Status
from qa_agent.execution.runner import Result, Runner
from qa_agent.execution.selection import other_names, pooled, signals_of, vote_on
from qa_agent.linking import Linked
from qa_agent.plan import Plan
from qa_agent.planners import Past, Proposal, Source
from training.graphs import SCRATCH, load, scratch_graph

Record = dict[str, Any]
TIERS = ("unanswerable", "follow-up", "core", "analytic", "hard")


@dataclass(frozen=True)
class Remembering(Runner):
    """Runs each Plan once."""

    results: dict[str, Result] = field(default_factory=dict)

    def run(self, plan: Plan, timeout: float | None = None) -> Result:
        if repr(plan) not in self.results:
            self.results[repr(plan)] = super().run(plan, timeout)
        return self.results[repr(plan)]


class Observed(Assistant):
    """Keeps the last question's proposal and results, so that readings below the threshold can be judged too."""

    proposal = Proposal(Source.LOCAL)
    last_runner: Runner

    def runner(self) -> Runner:
        self.proposal = Proposal(Source.LOCAL)
        self.last_runner = Remembering(**vars(super().runner()))
        return self.last_runner

    def _plan(self, linked: Linked, past: Past, runner: Runner) -> Proposal:
        proposal = super()._plan(linked, past, runner)
        self.proposal = replace(proposal, vote=cache(proposal.vote))
        return self.proposal


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--work", type=Path, required=True, help="a folder for the scratch server and the records")
    args = parser.parse_args()
    records: list[Record] = []
    with scratch_graph(args.work) as graph, (args.work / f"{args.folder.name}.records.jsonl").open("w") as file:
        for source in sorted(args.folder.iterdir()):
            load(source, graph)
            for record in score_graph(source, args.work):
                records.append(record)
                print(json.dumps(record, default=str), file=file, flush=True)
    print(table(records))


def score_graph(source: Path, work: Path) -> Iterator[Record]:
    """With no vocabulary, and then with the graph's own if it has one."""
    shutil.rmtree(work / "indexes", ignore_errors=True)
    with Observed(home=work, graph=SCRATCH, no_bank=True, timeout=10) as assistant:
        for mode in ("none", "vocabulary"):
            if mode == "vocabulary":
                if not (source / "vocabulary.json").exists():
                    return
                assistant.index(source / "vocabulary.json")
            conversations: dict[tuple[str, ...], list[Answer]] = {(): []}
            for path in sorted(source.glob("*.questions.jsonl*")):
                about = {"graph": source.name, "set": path.name.partition(".")[0], "mode": mode}
                for line in read_questions(path):
                    yield about | _record(line, assistant, conversations)


def _conversation(
    questions: tuple[str, ...], assistant: Assistant, known: dict[tuple[str, ...], list[Answer]]
) -> list[Answer]:
    if questions not in known:
        before = _conversation(questions[:-1], assistant, known)
        try:
            answer = assistant.ask(questions[-1], before)
        except QaError as error:
            answer = Answer(questions[-1], Status.ERROR, str(error))
        known[questions] = [*before, answer]
    return known[questions]


def _record(line: Line, assistant: Observed, conversations: dict[tuple[str, ...], list[Answer]]) -> Record:
    _conversation(line.after, assistant, conversations)
    conversations.pop((*line.after, line.question), None)
    *before, answer = _conversation((*line.after, line.question), assistant, conversations)
    tags = [*line.fields.get("tags", ()), *(["unanswerable"] if declines(line.fields) else [])]
    runner, proposal = assistant.last_runner, assistant.proposal
    record = {
        "question": line.question,
        "after": line.after,
        "follows_an_answer": all(earlier.answered for earlier in before),
        "tier": next((tier for tier in TIERS if tier in tags), "core"),
        "verdict": verdict(line.fields, answer),
        "offered": any(_is_right(line, _result(offer.plan, runner)) for offer in answer.turn.offers),
        "seconds": answer.seconds,
        "told": answer.message,
    }
    try:
        pools = pooled(tuple(candidate for candidate in proposal.candidates if candidate.evidence), runner)
    except QaError:
        return record
    if pools:
        leader = pools[0].leader
        record["first"] = {
            "is_right": _is_right(line, pools[0].result),
            "may_answer": leader.sure and not other_names(pools) and (answer.answered or bool(answer.choices)),
            "signals": signals_of(pools) | vote_on(pools[0], proposal, runner),
            "plan": leader.plan.to_dict(),
        }
    return record


def _result(plan: Plan, runner: Runner) -> Result | None:
    try:
        return runner.run(plan)
    except QaError:
        return None


def _is_right(line: Line, result: Result | None) -> bool:
    if result is None:
        return False
    return verdict(line.fields, Answer(line.question, Status.ANSWERED, rows=result.rows.rows)) == Verdict.RIGHT


def table(records: Iterable[Record]) -> str:
    groups = defaultdict(list)
    for record in records:
        for tier in (record["tier"], "~all"):
            groups[record["set"], record["mode"], tier].append(record)
    lines = [f"{'':42}  number  right  wrong  right or offered  first reading right"]
    for key, group in sorted(groups.items()):
        right = [record["verdict"] == Verdict.RIGHT for record in group]
        counts = (
            sum(right),
            sum(record["verdict"] == Verdict.WRONG for record in group),
            sum(is_right or record["offered"] for is_right, record in zip(right, group, strict=True)),
            sum(record.get("first", {}).get("is_right", False) for record in group),
        )
        shares = [f"{count / len(group):{width}.1%}" for count, width in zip(counts, (7, 7, 18, 21), strict=True)]
        lines.append(f"{', '.join(key).replace('~', ''):42}{len(group):8}{''.join(shares)}")
    return "\n".join(lines)


if __name__ == "__main__":
    main()
