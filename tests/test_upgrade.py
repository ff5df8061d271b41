"""What version 0.1.0 stored, written by that version's own files, opens whole."""

import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from qa_agent.assistant import Assistant
from qa_agent.cli.main import main
from qa_agent.home import Home
from qa_agent.server import all_managed

RELEASE = "adefb83"
ROOT = Path(__file__).parent.parent
WORDS = {
    "labels": {"Book": {"nouns": ["zorbet"]}},
    "filters": {"Book.slim": {"when": "pages < 150", "words": ["slim"]}},
}
CONTENT = """
    MATCH (n) RETURN labels(n), [key IN keys(n) | [key, toString(n[key])]], COLLECT {
        MATCH (n)-[r]->(m) RETURN [type(r), elementId(m), properties(r)] ORDER BY elementId(r)
    } ORDER BY elementId(n)"""
STORING = """
import json, sys
from pathlib import Path
import qa_agent
from qa_agent.cli.main import main
assert Path(qa_agent.__file__).is_relative_to(Path.cwd()), qa_agent.__file__
assert main(["load", sys.argv[1], "--graph", "library"]) == 0
with qa_agent.Assistant(graph="library") as assistant:
    assistant.index(Path("words.json"))
    answer = assistant.ask("Which books did Iris Vane write?")
    assistant.keep(answer, "written")
    assistant.searcher.write(assistant.searcher.search("almanac"))
    content = assistant.graph.read(sys.argv[2]).rows
    learnt = json.loads(Path("home/indexes/library/learnt.json").read_text())["vocabulary"]
    Path("stored.json").write_text(json.dumps([content, learnt, answer.rows]))
"""


@pytest.fixture
def stored_by_the_release(neo4j_jars, tmp_path, monkeypatch):
    archive = subprocess.run(["git", "archive", RELEASE, "qa_agent", "prompts"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"This copy of the project lacks commit {RELEASE}.")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(tmp_path / "release", filter="data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("QA_AGENT_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("QA_AGENT_TIMEOUT", "300")  # Four cold servers, on what may be a busy machine.
    Path("words.json").write_text(json.dumps(WORDS))
    command = [sys.executable, "-P", "-c", STORING, ROOT / "tests" / "library.cypher", CONTENT]
    done = subprocess.run(command, env=os.environ | {"PYTHONPATH": str(tmp_path / "release")}, capture_output=True)
    for managed in all_managed(tmp_path / "home"):
        managed.stop()
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(Path("stored.json").read_text())


def test_a_graph_its_words_its_kept_questions_and_its_written_properties(stored_by_the_release, tmp_path, capsys):
    content, learnt, kept_rows = stored_by_the_release
    with Assistant(graph="library") as assistant:
        assert assistant.graph.read(CONTENT).rows == content and len(content) == 20
        assert assistant.rerun("written").rows == kept_rows != []
        assert assistant.ask("Which books did Omar O'Finch write?").planner == "approved"
        assert assistant.indexer.learnt() == learnt and "slim" in assistant.catalog.labels["Book"].properties
        assert main(["eval", "qa-agent.yaml", "--graph", "library"]) == 0

        capsys.readouterr()
        assert main(["writes", "list", "--graph", "library"]) == 0
        assert capsys.readouterr().out.count("search almanac") == 2

        shutil.rmtree(Home(tmp_path / "home").index("library"))
        assert assistant.graph_index.vocabulary["labels"] == WORDS["labels"]  # now from the bank
