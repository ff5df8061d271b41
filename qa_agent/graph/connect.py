"""From settings to a Graph."""

from urllib.parse import urlsplit

import neo4j

from qa_agent.errors import UsageError
from qa_agent.files import sample_scripts
from qa_agent.graph.faults import Place
from qa_agent.graph.graph import Graph
from qa_agent.settings import SAMPLE, Settings

CONNECT_SECONDS = 5.0
_SCHEMES = [base + security for base in ("bolt", "neo4j") for security in ("", "+s", "+ssc")]


def open_graph(settings: Settings) -> Graph:
    """A user's server is first contacted by the first query. A managed one is started now."""
    if settings.uri:
        return _remote(settings, "", "NEO4J")
    from qa_agent.graph.local import LocalGraph
    from qa_agent.server import Managed, all_managed

    managed = Managed.named(settings.home, settings.graph or SAMPLE)
    if managed.store() is None:
        loaded = {other.name for other in all_managed(settings.home) if (other.folder / "graph.json").exists()}
        known = ", ".join(sorted(name for name in loaded | sample_scripts().keys() if not name.startswith("_")))
        raise UsageError(f'No graph is called "{settings.graph}". Known: {known}. `qa-agent load` adds one.')
    return LocalGraph(managed.name, managed.start, settings.timeout)


def open_bank(settings: Settings) -> Graph:
    """The user's own bank, or else the one managed bank that all graphs of a home share."""
    if settings.bank_uri:
        return _remote(settings, "bank_", "QA_AGENT_BANK")
    from qa_agent.graph.local import LocalGraph
    from qa_agent.server import Managed

    managed = Managed.bank(settings.home)
    if managed.store() is None:
        with managed.loading():
            if managed.store() is None:
                with managed.replacement() as store:
                    store.start(managed.title)
    return LocalGraph(managed.name, managed.start, settings.timeout)


def _remote(settings: Settings, kind: str, prefix: str) -> Graph:
    uri, username, password, database = (
        getattr(settings, kind + name) for name in ("uri", "username", "password", "database")
    )
    address = _address(uri, prefix)
    unused = settings.sources.get(f"{kind}password") if not password else None
    place = Place(address, prefix, f" A password is set in the {unused}." if unused else "")
    try:
        driver = neo4j.GraphDatabase.driver(
            address + (f"?{query}" if (query := urlsplit(uri).query) else ""),
            auth=(username or "neo4j", password) if password else None,
            connection_timeout=CONNECT_SECONDS,
            connection_acquisition_timeout=2 * CONNECT_SECONDS,
            # Hosted servers and firewalls drop idle connections without a word.
            liveness_check_timeout=60,
            telemetry_disabled=True,
        )
    except (neo4j.exceptions.ConfigurationError, ValueError) as error:
        raise UsageError(f"{prefix}_URI cannot be used: {error}. It should look like bolt://host:7687.") from None
    return Graph(driver, database, timeout=settings.timeout, username=username or "neo4j", place=place, owned=True)


def _address(uri: str, prefix: str) -> str:
    """Scheme, host and port, in one spelling."""
    try:
        parts = urlsplit(uri if "://" in uri else f"bolt://{uri}")
        if parts.scheme in _SCHEMES and parts.hostname and not parts.path.strip("/"):
            parts.hostname.encode("idna")
            host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
            return f"{parts.scheme}://{host}:{parts.port or 7687}"
    except ValueError:
        pass
    raise UsageError(f'{prefix}_URI is "{uri}". It should look like bolt://host:7687 or neo4j+s://host.')
