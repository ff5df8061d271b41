"""Graphs on managed servers, which may stop or be replaced at any moment."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import neo4j

from qa_agent.graph.faults import LOST, Place
from qa_agent.graph.graph import Graph
from qa_agent.server import Login, Store


class LocalGraph(Graph):
    def __init__(self, name: str, start: Callable[[], tuple[Store, Login]], timeout: float = 30.0) -> None:
        self._start, self._restarting = start, threading.Lock()
        self._store, self._login = start()
        self._closed = False
        self._retired: list[neo4j.Driver] = []
        place = Place(f'The managed Neo4j for "{name}"', prefix=None)
        super().__init__(_driver(self._login), "neo4j", timeout=timeout, place=place, owned=True)
        self.name = self.key = name
        self.host = "this machine"

    @property
    def folder(self) -> Path:
        """That of the store which was last read."""
        return self._store.folder

    def close(self) -> None:
        self._closed = True
        for driver in (*self._retired, self._driver):
            driver.close()

    def _current(self) -> neo4j.Driver:
        self._store.touch()
        return self._driver

    def _current_user(self) -> tuple[list[list[Any]], list[str]]:
        return [], []  # A managed server has one login, which sees everything.

    def _recover(self, error: Exception) -> bool:
        # A refused login means that another of our servers has taken over the port.
        code = getattr(error, "code", None) or ""
        if self._closed or not (isinstance(error, (*LOST, neo4j.exceptions.AuthError)) or code.endswith("Terminated")):
            return False
        with self._restarting:
            if not self._answers():
                self._store.stop(patience=10)
                self._follow()
        return True

    def _answers(self) -> bool:
        """A dying server looks alive for a moment, so it is asked."""
        self._follow()
        try:
            with _driver(self._login) as probe, probe.session(database="neo4j") as session:
                session.run("RETURN 1").consume()
        except LOST:
            return False
        return True

    def _follow(self) -> None:
        self._store, login = self._start()
        if login != self._login:
            self._retired.append(self._driver)  # Another thread may still be using it.
            self._login, self._driver = login, _driver(login)


def _driver(login: Login) -> neo4j.Driver:
    return neo4j.GraphDatabase.driver(login.uri, auth=("neo4j", login.password), telemetry_disabled=True)
