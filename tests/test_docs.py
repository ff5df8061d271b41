"""The docs' examples run, and give what the docs show.

Each ```console block runs, in order, in one empty folder for its page:

    $ COMMAND      is run, and must exit 0 unless the line ends with `# exit N`
    > LINE         is typed into the chat that the last command opened
    anything else  must be in the output of the line above it, in order and spacing aside; `...` skips

```python blocks run too. ```sh blocks do not: they install things, or need a model or a server.
"""

import io
import re
import shlex
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import pytest

from qa_agent.cli.main import COMMANDS, main
from qa_agent.desk.commands import COMMANDS as CHAT_COMMANDS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
RUN = [
    page
    for page in PAGES
    if page.stem.startswith(("README", "tutorial", "python", "chat", "export", "integr", "overviews"))
]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def sessions(page):
    """For each command, its turns: the command and then each typed line, with the lines expected of it."""
    found = []
    for line in "".join(blocks(page, "console")).splitlines():
        if line.startswith("$ "):
            found.append([(line[2:], [])])
        elif line.startswith("> "):
            found[-1].append((line[2:], []))
        else:
            found[-1][-1][1].append(line)
    return found


def squeezed(text):
    """Without rules and the bars that only a terminal gets."""
    return " ".join(re.sub("[─-▟]", " ", text).split())


def assert_shown(expected, output, typed):
    rest = squeezed(output)
    for piece in filter(None, (squeezed(piece) for line in expected for piece in line.split("..."))):
        found = re.search(
            rf"(?<![\w,.]){re.escape(piece)}(?!\w|[,.]\d)" if piece[0].isalnum() else re.escape(piece), rest
        )
        assert found, f"After `{typed}` the docs show\n{piece}\nbut the output is\n{output}"
        rest = rest[found.end() :]


@pytest.mark.parametrize("page", RUN, ids=lambda page: page.name)
def test_the_examples_run(neo4j_jars, page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "datasets").symlink_to(ROOT / "datasets")
    if not blocks(page, "(?:console|python)"):
        pytest.fail(f"{page.name} has no example to run.")
    for turns in sessions(page):
        command, typed = turns[0][0], [line for line, _ in turns[1:]]
        program, *words = shlex.split(command.removeprefix("./run "), comments=True)
        assert program in ("ask", "qa-agent"), f"Put `{command}` in an sh block."
        monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(typed)))
        with redirect_stdout(io.StringIO()) as out, redirect_stderr(out):
            try:
                status = main(["ask"] * (program == "ask") + words)
            except SystemExit as exit_:
                status = exit_.code
        outputs = re.split(r"(?m)^> .*$", out.getvalue()) if typed else [out.getvalue()]
        wanted = re.search(r"# exit (\d+)$", command)
        assert status == (int(wanted[1]) if wanted else 0), f"{command}\n{out.getvalue()}"
        for (line, expected), output in zip(turns, outputs, strict=True):
            assert_shown(expected, output, line)
    names = {}
    for code in blocks(page, "python"):
        exec(compile(code, str(page), "exec"), names)


def test_every_command_is_in_the_docs():
    text = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)
    wanted = (
        [f"qa-agent {name}" for name in COMMANDS if name != "ask"] + ['ask "'] + [f"`{name}" for name in CHAT_COMMANDS]
    )
    assert [command for command in wanted if command not in text] == []


def test_links_between_pages_lead_somewhere():
    links = [
        (page, link)
        for page in PAGES
        for link in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8"))
    ]
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
