"""The chat's commands. One table runs them, completes them and makes the help."""

from collections.abc import Callable
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from rich.table import Table
from rich.text import Text

from qa_agent.catalog.describe import describe_schema
from qa_agent.cli.chat.views import Page, Shown, chain_view
from qa_agent.desk import defining
from qa_agent.desk.export import cypher_text, export
from qa_agent.desk.pictures import FORMATS, mermaid, save_picture
from qa_agent.desk.saving import format_of
from qa_agent.desk.subgraph import answer_picture, schema_picture
from qa_agent.desk.why import why
from qa_agent.errors import Refused, UsageError
from qa_agent.overviews.coverage import suggestions
from qa_agent.planners.saved import rerun_slots

if TYPE_CHECKING:
    from qa_agent.cli.chat.session import Session

Action = Callable[["Session", str], Shown]
LONGEST_NAME = 60


class Command(NamedTuple):
    usage: str
    summary: str
    action: Action


COMMANDS: dict[str, Command] = {}


def dispatch(session: "Session", line: str) -> Shown:
    line = f"/{line}" if line.lower() in ("help", "quit", "exit") else line
    if not line.startswith("/"):
        return session.conversation.ask(line)
    name = line.split()[0]
    rest = line.removeprefix(name).strip()
    name = name.lower().replace("/exit", "/quit")
    if name not in COMMANDS:
        near = get_close_matches(name, COMMANDS, 1)
        raise UsageError(
            f"There is no command {name}. " + (f"Did you mean {near[0]}?" if near else "/help lists them.")
        )
    usage = COMMANDS[name].usage
    needs_more = bool(usage) and not usage.startswith("[")
    if (rest and not usage) or (needs_more and not rest):
        raise UsageError(f"Write it as: {name} {usage}".strip())
    return COMMANDS[name].action(session, rest)


def command(name: str, usage: str = "") -> Callable[[Action], Action]:
    """The function's docstring is its line in /help."""

    def register(action: Action) -> Action:
        COMMANDS[name] = Command(usage, action.__doc__ or "", action)
        return action

    return register


@command("/why")
def _why(session: "Session", _: str) -> Shown:
    """the chain of one-hop questions behind the answer"""
    return chain_view(why(session.assistant, session.conversation.last))


@command("/cypher", "[QUERY]")
def _cypher(session: "Session", query: str) -> Shown:
    """the answer's Cypher, or run your own"""
    return session.conversation.cypher(query) if query else cypher_text(session.conversation.last)


@command("/more")
def _more(session: "Session", _: str) -> Shown:
    """the next screenful of rows"""
    return session.view.next_page()


@command("/back")
def _back(session: "Session", _: str) -> Shown:
    """return to the answer before, to follow it up another way"""
    session.conversation.back()
    return _whereabouts(session)


@command("/drop")
def _drop(session: "Session", _: str) -> Shown:
    """as /back, and leave this answer out of `/export all` and `/draw all`"""
    session.conversation.back(drop=True)
    return _whereabouts(session)


@command("/new")
def _new(session: "Session", _: str) -> Shown:
    """start afresh, forgetting follow-ups and choices; /save still has everything"""
    session.conversation.restart()
    return "The next question starts afresh."


@command("/schema", "[WORD]")
def _schema(session: "Session", word: str) -> Shown:
    """what the graph holds, or the part of it with this name"""
    catalog, word = session.assistant.catalog, word.casefold()
    labels = {name: label for name, label in catalog.labels.items() if word in name.casefold()}
    types = {name: link_type for name, link_type in catalog.types.items() if word in name.casefold()}
    if not labels and not types:
        raise Refused(f"No label or type is called that. The labels are: {', '.join(catalog.labels)}.")
    edges = tuple(edge for edge in catalog.edges if edge.type in types or labels.keys() & {*edge.starts, *edge.ends})
    alone = {name: replace(label, within=()) for name, label in labels.items()}
    return describe_schema(replace(catalog, labels=alone, types=types, edges=edges) if word else catalog)


@command("/search", "WORDS")
def _search(session: "Session", words: str) -> Shown:
    """the nodes nearest to some keywords, which a follow-up can point at"""
    from qa_agent.cli.search_view import lines

    found = session.conversation.search(words)
    return "\n".join(filter(None, [*lines(found), found.message]))


@command("/similar", "NAME")
def _similar(session: "Session", name: str) -> Shown:
    """the nodes that share the most neighbours with this one"""
    return session.conversation.similar(name)


@command("/define", "[NAME = FORMULA]")
def _define(session: "Session", line: str) -> Shown:
    """teach a measure or filter, or words with NAME: WORDS; alone, list them"""
    if line:
        return defining.define(session.assistant, line)
    return "\n".join(defining.formulas(session.assistant)) or "None yet. Try: /define late = shippedDate > requiredDate"


@command("/remember")
def _remember(session: "Session", _: str) -> Shown:
    """keep the word that your last choice settled"""
    picked = session.conversation.last.turn.picked
    if picked is None or picked.lesson is None:
        raise Refused("The last answer settled no word. Teach one with /define NAME: WORDS.")
    return defining.define(session.assistant, f"{picked.lesson.key}: {picked.lesson.word}")


@command("/keep", "NAME [--replace]")
def _keep(session: "Session", rest: str) -> Shown:
    """keep the answer's question, for `qa-agent rerun` and for others like it"""
    name, flags = _flags(rest, "--replace")
    assistant, answer = session.assistant, session.conversation.last
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable() or name.startswith("-"):
        raise UsageError(f"Give it a name of up to {LONGEST_NAME} characters, as in: /keep late-orders")
    if (old := assistant.graph_index.approved.get(name)) and old["question"] != answer.question and not flags:
        raise Refused(f'{name} already holds "{old["question"]}". Choose another name, or add --replace.')
    path = session.conversation.keep(name)
    told = f"Kept as {name} in {path.name}."
    entry = assistant.graph_index.approved.get(name)
    if entry and (open_slots := rerun_slots(entry)):
        quoted = ", ".join(f'"{slot.text}"' for slot in open_slots)
        told += f" A rerun can change {quoted}."
    return told


@command("/export", "[all] [FILE] [--params]")
def _export(session: "Session", rest: str) -> Shown:
    """the answer's query; or write it, or all answers, as .xlsx .html .png .csv and so on"""
    rest, flags = _flags(rest, "--params", "--replace")
    which, rest = _leading(rest, "all")
    answers = session.conversation.answered if which else [session.conversation.last]
    params = "--params" in flags
    if not rest:
        return "\n\n".join(cypher_text(answer, params) for answer in answers if answer.cypher or not which)
    return _write(session, rest, flags, lambda path: export(answers, path, params, session.assistant))


@command("/draw", "[all | schema] [FILE]")
def _draw(session: "Session", rest: str) -> Shown:
    """picture the answer, all answers or the schema, as .html .svg or Mermaid"""
    rest, flags = _flags(rest, "--replace")
    which, rest = _leading(rest, "all", "schema")
    assistant, conversation = session.assistant, session.conversation

    def draw(path: Path | None) -> str:
        if path:
            format_of(path, FORMATS)
        if which == "schema":
            picture = schema_picture(assistant.catalog, assistant.graph.name)
        else:
            picture = answer_picture(assistant, conversation.answered if which else [conversation.last])
        return save_picture(picture, path) if path else mermaid(picture).rstrip()

    return _write(session, rest, flags, draw) if rest else draw(None)


@command("/save", "FILE")
def _save(session: "Session", rest: str) -> Shown:
    """a record of the whole chat, declines included, as .md or .json"""
    return _write(session, *_flags(rest, "--replace"), session.conversation.save)


@command("/examples")
def _examples(session: "Session", _: str) -> Shown:
    """some questions that this graph answers"""
    return "\n".join(suggestions(session.assistant.runner(), 8))


@command("/help")
def _help(_: "Session", __: str) -> Shown:
    """this list"""
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="bold", max_width=32)
    grid.caption = 'Or follow up: "only in 2025", "the second one". Tab completes a name. Ctrl-C stops a query.'
    grid.caption_justify = "left"
    for name, (usage, summary, _action) in COMMANDS.items():
        grid.add_row(Text(f"{name} {usage}"), Text(summary))
    return grid


@command("/quit")
def _quit(session: "Session", _: str) -> Shown:
    """leave, as Ctrl-D does"""
    session.finished = True
    return None


def _whereabouts(session: "Session") -> Shown:
    earlier = session.conversation.answers
    return Page(earlier[-1], 0, f"Back at: {earlier[-1].question}") if earlier else "Back at the start."


def _flags(text: str, *known: str) -> tuple[str, set[str]]:
    """The text without the flags at its ends, and those flags. A file's name may hold spaces and backslashes."""
    found = set()
    while flag := next((word for word in (*text.split()[:1], *text.split()[-1:]) if word in known), None):
        text = (text.removeprefix(flag) if text.split()[0] == flag else text.removesuffix(flag)).strip()
        found.add(flag)
    return text, found


def _leading(text: str, *words: str) -> tuple[str, str]:
    first, _, rest = text.partition(" ")
    return (first.lower(), rest.strip()) if first.lower() in words else ("", text)


def _write(session: "Session", name: str, flags: set[str], write: Callable[[Path], str]) -> str:
    """A file that this chat did not write is somebody's work."""
    name = name.strip("\"'")
    if "\0" in name:
        raise UsageError("A file's name cannot hold a null character. Type it again.")
    path = Path(name).expanduser() if name.startswith(("~/", "~\\")) else Path(name)
    if path.is_file() and path.resolve() not in session.written and "--replace" not in flags:
        raise Refused(f"{path} is already there. Choose another name, or add --replace.")
    told = write(path)
    session.written.add(path.resolve())
    return told
