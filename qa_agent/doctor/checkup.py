"""What `doctor` looks at. Nothing is indexed or stored, and nothing is sent to the model."""

import ipaddress
import time
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple
from urllib.parse import urlsplit

from qa_agent.catalog.profile import without_hidden
from qa_agent.errors import QaError, Refused
from qa_agent.graph import Graph, open_bank
from qa_agent.index.store import IndexStore
from qa_agent.loading.samples import open_graph_or_sample
from qa_agent.morphology import counted
from qa_agent.settings import VARIABLES, Settings
from qa_agent.vocabulary.model import SECTIONS, entries

OLDEST_NEO4J = (5, 26)
PROBE_SECONDS = 5


class State(StrEnum):
    OK = "ok"
    NOTE = "note"  # worth a look
    FAULT = "fault"  # questions will fail


class Finding(NamedTuple):
    subject: str
    state: State
    text: str


def checkup(settings: Settings) -> Iterator[Finding]:
    """A fault in one check does not stop those that can do without it."""
    for subject, check in (("connection", _graph), ("bank", _bank), ("model", _model)):
        try:
            yield from check(settings)
        except QaError as error:
            yield Finding(subject, State.FAULT, str(error))


def _graph(settings: Settings) -> Iterator[Finding]:
    with open_graph_or_sample(settings) as graph:
        rows = graph.read("CALL dbms.components() YIELD name, versions, edition RETURN versions[0], edition").rows
        version, edition = rows[0]
        numbers = tuple(int(part) for part in version.replace("-", ".").split(".")[:2] if part.isdecimal())
        where = f"{graph.name}, {_origin(settings, 'uri' if settings.uri else 'graph')}: Neo4j {version} {edition}"
        if numbers < OLDEST_NEO4J:
            yield Finding("connection", State.FAULT, f"{where}. qa-agent needs 5.26 or later.")
        else:
            yield Finding("connection", State.OK, f"{where}.")
        yield _encryption(settings.uri)
        yield _account(graph, managed=not settings.uri)
        yield from _index(graph, settings)


def _encryption(uri: str | None) -> Finding:
    if not uri:
        return Finding("encryption", State.OK, "None needed: a managed server listens only on this machine.")
    parts = urlsplit(uri if "://" in uri else f"bolt://{uri}")
    if parts.scheme.endswith("+s"):
        return Finding("encryption", State.OK, "Encrypted, and the server's certificate is checked.")
    if parts.scheme.endswith("+ssc"):
        return Finding(
            "encryption", State.NOTE, "Encrypted, but any certificate is accepted. +s in NEO4J_URI checks it."
        )
    if _is_local(parts.hostname):
        return Finding("encryption", State.OK, "Not encrypted, but the address is on this machine.")
    advice = f"Use {parts.scheme}+s:// in NEO4J_URI."
    return Finding(
        "encryption", State.NOTE, f"Not encrypted: the password and the rows cross the network as they are. {advice}"
    )


def _account(graph: Graph, managed: bool) -> Finding:
    """Only a trial can tell, because Community has no roles to list. A bare node leaves no label or name behind."""
    try:
        with graph.transaction(timeout=PROBE_SECONDS) as transaction:
            transaction.run("CREATE ()")
            transaction.rollback()
    except Refused:
        return Finding("account", State.OK, "Read-only: a trial write was refused.")
    except QaError as error:
        return Finding("account", State.NOTE, f"Whether it could write is not known. {error}")
    text = "It could write (a trial was rolled back). Questions only read."
    if managed:
        return Finding("account", State.OK, text)
    return Finding("account", State.NOTE, f"{text} A read-only account is safer.")


def _index(graph: Graph, settings: Settings) -> Iterator[Finding]:
    store = IndexStore(settings.home, graph.login_key)
    snapshot, learnt = store.snapshot(), (store.learnt() or ({}, {}))[0]
    if snapshot is None:
        yield Finding("index", State.NOTE, "None yet. The first question, or `qa-agent index`, builds it.")
        return
    built = (
        f"Built {_ago(time.time() - snapshot.built)}, with {len(list(entries(learnt, *SECTIONS)))} vocabulary entries."
    )
    if snapshot.fingerprint == graph.fingerprint():
        yield Finding("index", State.OK, f"{built} The graph has not changed since.")
    else:
        yield Finding("index", State.NOTE, f"{built} The graph has changed since; the next question catches up.")
    if settings.definitions:
        from qa_agent.vocabulary.definitions import Source, read_definitions

        try:
            source = Source(settings.definitions)
            if not source.is_for(graph.name):
                yield Finding("definitions", State.NOTE, f"{source.path} is for the graph {source.data['graph']}.")
                return
            catalog = without_hidden(snapshot.catalog, source.secrecy(graph.name))
            own = read_definitions(source, catalog, learnt)
        except QaError as error:
            yield Finding("definitions", State.FAULT, str(error))
        else:
            count = len(list(entries(own.vocabulary, *SECTIONS)))
            text = f"{source.path}: {count} entries, {len(own.hidden)} hidden, {len(own.approved)} kept."
            yield Finding("definitions", State.OK, text)
            for reason in own.unfit.values():
                yield Finding("kept", State.FAULT, f"{reason} Mend that question, or keep it again.")


def _bank(settings: Settings) -> Iterator[Finding]:
    if settings.no_bank:
        yield Finding("bank", State.OK, f"Only its snapshot is kept, {_origin(settings, 'no_bank')}.")
    elif settings.bank_uri:
        with open_bank(settings) as bank:
            bank.read("RETURN 1")
            yield Finding("bank", State.OK, f"{bank.name} answers, {_origin(settings, 'bank_uri')}.")
    else:
        yield Finding("bank", State.OK, "On a managed server, which only `index` and /keep start.")


def _model(settings: Settings) -> Iterator[Finding]:
    from qa_agent.models import open_model
    from qa_agent.models.openai_chat import OPENAI_URL, ChatCompletionsModel

    model = open_model(settings)
    if model is None:
        yield Finding("model", State.OK, "None is named, so no question leaves this machine.")
        return
    yield Finding("model", State.OK, f"{settings.model}, {_origin(settings, 'model')}. It was not contacted.")
    sent = "questions and schema names"
    if not settings.no_values:
        sent += ", with the stored values that they match and categories"
    if not isinstance(model, ChatCompletionsModel):
        provider = model.name.partition(":")[0]
        yield Finding(
            "model host",
            State.NOTE,
            f"LangChain's provider {provider} and its own variables choose it. It sees {sent}.",
        )
        return
    parts = urlsplit(settings.base_url or OPENAI_URL)
    text = f"{parts.netloc}, {_origin(settings, 'base_url')}. It sees {sent}."
    if parts.scheme == "http" and not _is_local(parts.hostname):
        yield Finding("model host", State.NOTE, f"{text} The connection is not encrypted.")
    else:
        yield Finding("model host", State.OK, text)
    if settings.api_key:
        yield Finding("model key", State.OK, f"A key is {_origin(settings, 'api_key')}.")
    else:
        unused = f" One is set in the {settings.sources['api_key']}." if "api_key" in settings.sources else ""
        yield Finding(
            "model key", State.OK if settings.base_url else State.FAULT, f"OPENAI_API_KEY is not set.{unused}"
        )


def _origin(settings: Settings, name: str) -> str:
    match settings.sources.get(name):
        case None:
            return "by default"
        case "argument":
            return f"set by --{name.replace('_', '-')}"
        case "environment":
            return f"set by {VARIABLES[name]} in the environment"
        case path:
            return f"set by {VARIABLES[name]} in {path}"


def _is_local(host: str | None) -> bool:
    try:
        return ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"


def _ago(seconds: float) -> str:
    for unit, size in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if (count := int(seconds // size)) > 0:
            return f"{counted(count, unit)} ago"
    return "just now"
