"""The sample graphs, which are loaded when they are first asked for."""

import zlib

from qa_agent.files import sample_scripts
from qa_agent.graph import Graph, open_graph
from qa_agent.settings import SAMPLE, Settings


def open_graph_or_sample(settings: Settings) -> Graph:
    """Open the graph that the settings name. A sample that is missing or outdated is loaded first."""
    if not settings.uri:
        _load_sample(settings)
    return open_graph(settings)


def _load_sample(settings: Settings) -> None:
    from qa_agent.server import Managed

    managed = Managed.named(settings.home, settings.graph or SAMPLE)
    script = sample_scripts().get(managed.name)
    if script is None:
        return
    checksum = f"{zlib.crc32(script.read_bytes()):08x}"

    def is_outdated() -> bool:
        # A graph with no checksum is the user's own, loaded under a sample's name.
        return managed.store() is None or managed.sample() not in (None, checksum)

    if is_outdated():
        from qa_agent.loading.load import reader, replace

        with managed.loading():
            if is_outdated():  # Another command may have loaded it while we waited.
                replace(managed, reader(script), sample=checksum)
