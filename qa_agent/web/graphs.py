"""The graphs that visitors may use: the one that is served, and those that were loaded on the page."""

import threading
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

from qa_agent.assistant import Assistant
from qa_agent.desk.charts import Chart
from qa_agent.desk.plotting import draw_chart
from qa_agent.errors import QaError, Refused
from qa_agent.execution.shape import ChartKind
from qa_agent.files import write_whole
from qa_agent.index import GraphIndex
from qa_agent.models import Model, open_model
from qa_agent.overviews.suggestions import suggestions
from qa_agent.server import Managed, all_managed
from qa_agent.settings import SAMPLE, Settings

MOST_UPLOADED = 20
# It lies in the store, so a graph that the owner later loads under the same name is not shown to visitors.
_MARK = "uploaded"


class Graphs:
    """One Assistant for each graph, which all visitors share. The owner's other managed graphs are out of reach."""

    def __init__(self, settings: Settings, model: Model | None = None) -> None:
        self.settings, self._model = settings, model or open_model(settings)
        self._opened: dict[str, Assistant] = {}  # The served graph is under "".
        self._examples: dict[str, tuple[GraphIndex, list[str]]] = {}
        self._opening: dict[str, threading.Lock] = defaultdict(threading.Lock)

    @property
    def awaits_a_choice(self) -> bool:
        """No graph was named, and the sample has never been built. Someone who brings a file need not wait for that."""
        return self.settings.is_sample and Managed.named(self.settings.home, SAMPLE).store() is None

    def names(self) -> list[str]:
        """The served graph's comes first."""
        served = SAMPLE if self.settings.is_sample else self.open().graph.name
        return list(dict.fromkeys([served, *self._uploaded()]))

    def check(self, name: str) -> None:
        if name and name not in self.names():
            raise Refused(f'No graph here is called "{name[:80]}". There are: {", ".join(self.names())}.')

    def open(self, name: str = "") -> Assistant:
        """No name means the graph that is served."""
        self.check(name)
        key = "" if name and name == self.names()[0] else name
        with self._opening[key]:
            if key not in self._opened:
                self._opened[key] = Assistant(self._settings_of(key) if key else self.settings, model=self._model)
            return self._opened[key]

    def examples(self, assistant: Assistant) -> list[str]:
        """Questions that the graph answers. Each is tried before it is suggested, so they are kept until it changes."""
        runner = assistant.runner()
        known = self._examples.get(assistant.graph.name)
        if known is None or known[0] is not runner.graph_index:
            known = self._examples[assistant.graph.name] = runner.graph_index, suggestions(runner)
        return known[1]

    def warm_up(self) -> None:
        """Pays for the index, the planner and the charts' fonts before the first visitor has to."""
        if not self.awaits_a_choice:
            self.examples(self.open())
        draw_chart(Chart(ChartKind.BARS, ["a"], {"b": [1]}), "svg")

    def target_of_load(self, name: str) -> Managed:
        """The managed graph of that name, if a visitor may fill it."""
        managed = Managed.named(self.settings.home, name)
        if managed.name in self.names():
            return managed
        if managed.store() is not None:
            raise Refused(f'The name "{managed.name}" is taken by a graph that is not shared. Choose another.')
        if len(self._uploaded()) >= MOST_UPLOADED:
            raise Refused(f"{MOST_UPLOADED} graphs have been loaded here, which is the limit. Replace one of them.")
        return managed

    def mark_uploaded(self, managed: Managed) -> None:
        """The owner's own graph stays unmarked, or a later server would show it without the owner's definitions."""
        store, previous = managed.store(), managed.previous()
        if store and (previous is None or (previous.folder / _MARK).exists()):
            write_whole(store.folder / _MARK, "")

    def close(self) -> None:
        for assistant in self._opened.values():
            assistant.close()

    def _settings_of(self, uploaded: str) -> Settings:
        """The served graph's definitions would not fit this one, so it has a file of its own."""
        definitions = Managed.named(self.settings.home, uploaded).folder / "qa-agent.yaml"
        if not definitions.exists():
            write_whole(definitions, "version: 1\n")
        return replace(self.settings, graph=uploaded, uri=None, definitions=definitions)

    def _uploaded(self) -> list[str]:
        names = []
        for managed in all_managed(self.settings.home):
            with suppress(QaError):  # One damaged graph must not hide the rest.
                if (store := managed.store()) and (store.folder / _MARK).exists():
                    names.append(managed.name)
        return names
