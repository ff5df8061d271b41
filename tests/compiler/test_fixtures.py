"""Runs the cases in cypher_fixtures/. Its README gives their form."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

import pytest

from qa_agent.compiler import compile_plan
from qa_agent.cypher.text import inline
from qa_agent.execution.networks import with_network_values
from qa_agent.plan import Plan, PlanError, Stage, Step, check
from qa_agent.verbalize import edge_phrase, verbalize
from tests.plan_world import FOLDER, rounded

REWRITE = bool(os.environ.get("QA_TEST_REWRITE"))
FIELD = re.compile(r"^(\w+):(.*(?:\n  .*)*)\n?", re.MULTILINE)


@dataclass
class Case:
    file: Path
    text: str

    def __str__(self):
        return f"{self.file.stem}: {self.text.splitlines()[0].removeprefix('# ')}"

    def lines(self, name):
        """The field's lines, or None if the case lacks it."""
        found = dict(FIELD.findall(self.text)).get(name)
        return None if found is None else [line.removeprefix("  ") for line in found.strip(" ").split("\n") if line]

    def plan(self, world):
        stages = "\n".join(self.lines("plan")).split("\nthen\n")
        mentions = [re.fullmatch(r"(\w+) = (.+?)\.(\S+) (.*)", line).groups() for line in self.lines("mentions") or ()]
        named = {name: world.mention(owner, key, json.loads(value)) for name, owner, key, value in mentions}
        return Plan(tuple(map(stage_from, stages)), named)

    def rewrite(self, said, cypher):
        kept = FIELD.sub(lambda found: "" if found[1] in ("reading", "cypher") else found[0], self.text + "\n")
        body = "".join(f"\n  {line}" for line in cypher.splitlines())
        self.file.write_text(self.file.read_text().replace(self.text, f"{kept}reading: {said}\ncypher:{body}"))


def stage_from(text):
    parts = {name: [] for name in ("start", "step", "where", "show", "order", "top", "per")}
    steps = []
    for name, rest in (line.split(" ", 1) for line in text.splitlines()):
        parts[name].extend(rest.split("; "))
        if name == "start":
            steps.append(Step(rest.split()[0], "", rest.split(" ", 1)[1]))
        if name == "step":
            found = re.fullmatch(r"(\S+) from (\S+) (.+?)(?: max (\d+))?((?: optional| self| inclusive)*)", rest)
            steps.append(Step(*found.group(1, 2, 3), int(found[4] or 1), tuple(found[5].split())))
    where, show, order, per = (tuple(parts[name]) for name in ("where", "show", "order", "per"))
    return Stage(tuple(steps), where, show, order, int(*parts["top"]), per)


def cases():
    return [
        Case(file, text) for file in sorted(FOLDER.glob("*.txt")) for text in file.read_text().strip().split("\n\n")
    ]


@pytest.mark.parametrize("case", cases(), ids=str)
def test_case(case, world):
    assert case.lines("question")
    if refusal := case.lines("refused"):
        with pytest.raises(PlanError) as raised:
            check(case.plan(world), world.catalog)
        assert " ".join(refusal) in str(raised.value)
        return
    checked = with_network_values(check(case.plan(world), world.catalog), world.graph)
    query = compile_plan(checked, seek=bool(case.lines("seek")))
    expected = rounded([json.loads(f"[{line}]") for line in case.lines("rows")])
    rows = world.rows(query.cypher, query.parameters)
    assert rows == expected if checked.stages[-1].order else sorted(rows, key=repr) == sorted(expected, key=repr)
    # Element ids differ from run to run, so the parameters that hold them stay out of the snapshot.
    with_ids = [name for name, value in query.parameters.items() if name.endswith("_ids") or isinstance(value, dict)]
    shown = {name: value for name, value in query.parameters.items() if name not in with_ids}
    said, cypher = verbalize(checked), inline(query.cypher, shown)
    for step in (step for stage in checked.stages for step in stage.steps.values() if step.hop and not step.connects):
        assert edge_phrase(world.catalog.edges_of(step.hop)[0]) in said, f"The reading leaves out {step.hop}."
    if REWRITE:
        case.rewrite(said, cypher)
    else:
        assert [said] == case.lines("reading")
        assert cypher.splitlines() == case.lines("cypher")
