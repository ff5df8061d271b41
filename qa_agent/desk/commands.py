"""The chat's commands, for the terminal and the page alike. One table runs them, completes them and makes the help.

A command gives a value, and shows nothing: each interface has its own way to show each kind of value.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from difflib import get_close_matches
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from qa_agent.catalog import Catalog
from qa_agent.catalog.describe import describe_schema
from qa_agent.desk import defining
from qa_agent.desk.conversation import Conversation
from qa_agent.desk.export import cypher_text, export
from qa_agent.desk.pictures import FORMATS, save_picture
from qa_agent.desk.saving import format_of
from qa_agent.desk.subgraph import Picture, answer_picture, schema_picture
from qa_agent.desk.why import Exchange, why
from qa_agent.errors import Refused, UsageError
from qa_agent.execution import Answer
from qa_agent.overviews.suggestions import suggestions
from qa_agent.planners.saved import rerun_slots
from qa_agent.search.results import Found

LONGEST_NAME = 60
HINT = 'Or follow up: "only in 2025", "the second one".'


class Control(Enum):
    """What only the interface can do."""

    HELP = auto()
    MORE = auto()
    QUIT = auto()


@dataclass(frozen=True)
class Chain:
    exchanges: list[Exchange]


@dataclass(frozen=True)
class Listing:
    """Text whose lines and spaces matter, such as Cypher."""

    text: str


@dataclass(frozen=True)
class Examples:
    questions: list[str]


@dataclass(frozen=True)
class WentBack:
    answer: Answer


@dataclass(frozen=True)
class FileRequest:
    """The interface decides where `name` is, and calls `write` with that path. `write` gives the line to tell."""

    name: str
    write: Callable[[Path], str]
    may_replace: bool = False


Outcome = Answer | Chain | Control | Examples | FileRequest | Found | Listing | Picture | WentBack | str
Action = Callable[[Conversation, str], Outcome]


class Command(NamedTuple):
    usage: str
    summary: str
    action: Action


COMMANDS: dict[str, Command] = {}


def dispatch(conversation: Conversation, line: str) -> Outcome:
    """Does what one typed line asks: a question, or a command."""
    line = f"/{line}" if line.lower() in ("help", "quit", "exit") else line
    if not line.startswith("/"):
        return conversation.ask(line)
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
    return COMMANDS[name].action(conversation, rest)


def keep(conversation: Conversation, answer: Answer, name: str, may_replace: bool = False) -> str:
    """Keep the answer's question, and give the line to tell."""
    assistant = conversation.assistant
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable() or name.startswith("-"):
        raise UsageError(f"Give it a name of up to {LONGEST_NAME} characters, as in: /keep late-orders")
    if (old := assistant.graph_index.approved.get(name)) and old["question"] != answer.question and not may_replace:
        raise Refused(f'{name} already holds "{old["question"]}". Choose another name, or add --replace.')
    path = conversation.keep(name, answer)
    told = f"Kept as {name} in {path.name}."
    entry = assistant.graph_index.approved.get(name)
    if entry and (open_slots := rerun_slots(entry)):
        quoted = ", ".join(f'"{slot.text}"' for slot in open_slots)
        told += f" A rerun can change {quoted}."
    return told


def command(name: str, usage: str = "") -> Callable[[Action], Action]:
    """The function's docstring is its line in /help."""

    def register(action: Action) -> Action:
        COMMANDS[name] = Command(usage, action.__doc__ or "", action)
        return action

    return register


@command("/why")
def _why(conversation: Conversation, _: str) -> Outcome:
    """the chain of one-hop questions behind the answer"""
    return Chain(why(conversation.assistant, conversation.last))


@command("/cypher", "[QUERY]")
def _cypher(conversation: Conversation, query: str) -> Outcome:
    """the answer's Cypher, or run your own"""
    return conversation.cypher(query) if query else Listing(cypher_text(conversation.last))


@command("/more")
def _more(_: Conversation, __: str) -> Outcome:
    """the next screenful of rows"""
    return Control.MORE


@command("/back")
def _back(conversation: Conversation, _: str) -> Outcome:
    """return to the answer before, to follow it up another way"""
    conversation.back()
    return _whereabouts(conversation)


@command("/drop")
def _drop(conversation: Conversation, _: str) -> Outcome:
    """as /back, and leave this answer out of `/export all` and `/draw all`"""
    conversation.back(drop=True)
    return _whereabouts(conversation)


@command("/new")
def _new(conversation: Conversation, _: str) -> Outcome:
    """start afresh, forgetting follow-ups and choices; /save still has everything"""
    conversation.restart()
    return "The next question starts afresh."


@command("/schema", "[WORD]")
def _schema(conversation: Conversation, word: str) -> Outcome:
    """what the graph holds, or the part of it with this name"""
    return Listing(schema_text(conversation.assistant.catalog, word))


@command("/search", "WORDS")
def _search(conversation: Conversation, words: str) -> Outcome:
    """the nodes nearest to some keywords, which a follow-up can point at"""
    return conversation.search(words)


@command("/similar", "NAME")
def _similar(conversation: Conversation, name: str) -> Outcome:
    """the nodes that share the most neighbours with this one"""
    return conversation.similar(name)


@command("/define", "[NAME = FORMULA]")
def _define(conversation: Conversation, line: str) -> Outcome:
    """teach a measure or filter, or words with NAME: WORDS; alone, list them"""
    if line:
        conversation.refuse_if_read_only()
        return defining.define(conversation.assistant, line)
    if formulas := defining.formulas(conversation.assistant):
        return Listing("\n".join(formulas))
    return "None yet. Try: /define late = shippedDate > requiredDate"


@command("/remember")
def _remember(conversation: Conversation, _: str) -> Outcome:
    """keep the word that your last choice settled"""
    picked = conversation.last.turn.picked
    if picked is None or picked.lesson is None:
        raise Refused("The last answer settled no word. Teach one with /define NAME: WORDS.")
    return _define(conversation, f"{picked.lesson.key}: {picked.lesson.word}")


@command("/keep", "NAME [--replace]")
def _keep(conversation: Conversation, rest: str) -> Outcome:
    """keep the answer's question, for `qa-agent rerun` and for others like it"""
    name, flags = _flags(rest, "--replace")
    return keep(conversation, conversation.last, name, bool(flags))


@command("/export", "[all] [FILE] [--params]")
def _export(conversation: Conversation, rest: str) -> Outcome:
    """the answer's query; or write it, or all answers, as .xlsx .html .png .csv and so on"""
    rest, flags = _flags(rest, "--params", "--replace")
    which, rest = _leading(rest, "all")
    answers = conversation.answered if which else [conversation.last]
    params = "--params" in flags
    if not rest:
        return Listing("\n\n".join(cypher_text(answer, params) for answer in answers if answer.cypher or not which))
    return _file(rest, flags, lambda path: export(answers, path, params, conversation.assistant))


@command("/draw", "[all | schema] [FILE]")
def _draw(conversation: Conversation, rest: str) -> Outcome:
    """picture the answer, all answers or the schema, as .html .svg or Mermaid"""
    rest, flags = _flags(rest, "--replace")
    which, rest = _leading(rest, "all", "schema")
    assistant = conversation.assistant

    def picture() -> Picture:
        if which == "schema":
            return schema_picture(assistant.catalog, assistant.graph.name)
        return answer_picture(assistant, conversation.answered if which else [conversation.last])

    def write(path: Path) -> str:
        format_of(path, FORMATS)
        return save_picture(picture(), path)

    return _file(rest, flags, write) if rest else picture()


@command("/save", "FILE")
def _save(conversation: Conversation, rest: str) -> Outcome:
    """a record of the whole chat, declines included, as .md or .json"""
    return _file(*_flags(rest, "--replace"), conversation.save)


@command("/examples")
def _examples(conversation: Conversation, _: str) -> Outcome:
    """some questions that this graph answers"""
    return Examples(suggestions(conversation.assistant.runner(), 8))


@command("/help")
def _help(_: Conversation, __: str) -> Outcome:
    """this list"""
    return Control.HELP


@command("/quit")
def _quit(_: Conversation, __: str) -> Outcome:
    """leave, as Ctrl-D does"""
    return Control.QUIT


def schema_text(catalog: Catalog, word: str = "") -> str:
    """With `word`, only the labels and types that have it in their name."""
    word = word.casefold()
    labels = {name: label for name, label in catalog.labels.items() if word in name.casefold()}
    types = {name: link_type for name, link_type in catalog.types.items() if word in name.casefold()}
    if not labels and not types:
        raise Refused(f"No label or type is called that. The labels are: {', '.join(catalog.labels)}.")
    edges = tuple(edge for edge in catalog.edges if edge.type in types or labels.keys() & {*edge.starts, *edge.ends})
    alone = {name: replace(label, within=()) for name, label in labels.items()}
    return describe_schema(replace(catalog, labels=alone, types=types, edges=edges) if word else catalog)


def _whereabouts(conversation: Conversation) -> Outcome:
    return WentBack(conversation.answers[-1]) if conversation.answers else "Back at the start."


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


def _file(name: str, flags: set[str], write: Callable[[Path], str]) -> FileRequest:
    if "\0" in name:
        raise UsageError("A file's name cannot hold a null character. Type it again.")
    return FileRequest(name.strip("\"'"), write, "--replace" in flags)
