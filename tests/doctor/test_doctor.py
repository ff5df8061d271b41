import socket

import pytest

from qa_agent.cli.main import main
from qa_agent.doctor import checkup
from qa_agent.server import Managed


def report(capsys):
    return " ".join(capsys.readouterr().out.split())


def test_it_reports_on_a_server_and_changes_nothing(shop, home, tmp_path, capsys):
    login, before = Managed.named(home, "shop").start()[1], shop.fingerprint()
    settings = tmp_path / "my.env"
    settings.write_text(
        f"NEO4J_URI={login.uri}\nNEO4J_PASSWORD={login.password}\nQA_AGENT_MODEL=some-model\n"
        "OPENAI_BASE_URL=http://127.0.0.1:1/v1\nOPENAI_API_KEY=sk-not-to-be-shown\n"
    )
    command = ["--env-file", str(settings), "--home", str(tmp_path / "home"), "--no-bank"]
    assert main(["doctor", *command]) == 0
    text = report(capsys)
    assert "note account It could write" in text and "note index None yet" in text and "Not encrypted" in text
    assert f"127.0.0.1:1, set by OPENAI_BASE_URL in {settings}" in text
    assert login.password not in text and "sk-not" not in text
    assert shop.fingerprint() == before and not (tmp_path / "home").exists()
    assert main(["schema", *command]) == main(["doctor", *command]) == 0
    assert "ok index Built just now" in report(capsys)


def test_a_closed_port_is_a_fault_and_the_other_checks_go_on(capsys):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert main(["doctor", "--uri", f"bolt://127.0.0.1:{closed.getsockname()[1]}"]) == 1
    text = report(capsys)
    assert "fault connection Nothing answers" in text and "ok model None is named" in text and "On disk" in text


@pytest.mark.parametrize(
    ("uri", "state"),
    [("neo4j+s://db", "ok"), ("bolt+ssc://db", "note"), ("db:7687", "note"), ("bolt://[::1]:7687", "ok")],
)
def test_encryption_is_judged_from_the_address(uri, state):
    assert checkup._encryption(uri).state == state


def test_removal_needs_a_yes_and_takes_only_what_was_named(tmp_path, monkeypatch):
    monkeypatch.setenv("QA_AGENT_CACHE", str(tmp_path / "cache"))
    names = ["indexes/a/index.json", "indexes/a/learnt.json", "indexes/b/index.json", "history/a", "history/b"]
    for name in [*names, "servers/a/data", "servers/b/data", "mine.txt"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("x")

    def left_after(*words):
        status = main(["doctor", "--home", str(tmp_path), "--remove", *words])
        return status, {str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*") if path.is_file()}

    status, everything = left_after("all")
    assert status == 2 and len(everything) == 8
    assert left_after("all", "--graph", "b", "--yes") == (0, {name for name in everything if "/b" not in name})
    assert left_after("indexes", "history", "--yes") == (0, {"indexes/a/learnt.json", "servers/a/data", "mine.txt"})
    assert left_after("all", "--yes") == (0, {"mine.txt"})
