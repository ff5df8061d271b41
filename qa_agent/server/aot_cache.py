"""Builds Java's start-up cache by running a throwaway server. Runs once, in the background, at the lowest priority."""

import shutil
import time
from contextlib import suppress
from pathlib import Path

import psutil

from qa_agent.files import private_folder
from qa_agent.server import jars, java
from qa_agent.server.locks import try_lock
from qa_agent.server.store import Store, end, processes_with

_MODULE = "qa_agent.server.aot_cache"
_PATIENCE = 1800
_HEAD_START = 10  # Seconds, for the command that started the first server.
_DISK_BYTES_NEEDED = 1_000_000_000


def start_building() -> None:
    java.detach(_MODULE, java.mark(_store().folder))


def stop_building() -> None:
    """End the job and its server, and remove what they wrote. The next server to start begins it again."""
    store = _store()
    for program in (_MODULE, java.MAIN):
        for process in processes_with(program, java.mark(store.folder)):
            with suppress(psutil.NoSuchProcess):
                # Java writes the cache from a child of its own, which it starts when it is asked to stop.
                process.suspend()
                for member in (*process.children(recursive=True), process):
                    with suppress(psutil.NoSuchProcess):
                        member.kill()
                        end(member, 0)
    shutil.rmtree(store.folder, ignore_errors=True)


def _store() -> Store:
    return Store(jars.cache() / "training")


def build(head_start: float = 0) -> None:
    cached, store = java.startup_cache(), _store()
    with try_lock(jars.cache() / "training.lock") as locked:
        if not locked or cached.exists() or psutil.disk_usage(str(cached.parent)).free < _DISK_BYTES_NEEDED:
            return
        time.sleep(head_start)
        store.stop(patience=0)
        shutil.rmtree(store.folder, ignore_errors=True)
        private_folder(store.folder)
        port, output = store.configure(), store.folder / cached.name
        store.note(port=port)
        server = java.launch(store.folder, f"-XX:AOTCacheOutput={output}")
        try:
            deadline = time.monotonic() + _PATIENCE
            while server.poll() is None and time.monotonic() < deadline and not store.has_started():
                time.sleep(0.2)
            _rehearse(store)
            end(psutil.Process(server.pid), _PATIENCE)  # Java writes the cache as it exits.
            if "AOTCache creation is complete" in (store.folder / "console.log").read_text(errors="replace"):
                output.replace(cached)
        finally:
            server.kill()
            shutil.rmtree(store.folder, ignore_errors=True)


def _rehearse(store: Store) -> None:
    """The cache holds the classes that were used, so those of the planner and the runtime must be."""
    import neo4j

    login = store.login()
    with neo4j.GraphDatabase.driver(login.uri, auth=("neo4j", login.password)) as driver:
        for statement in Path(__file__).with_name("rehearsal.cypher").read_text().split(";\n")[:-1]:
            driver.execute_query(statement, {"names": ["a"], "count": 3}, database_="neo4j")


if __name__ == "__main__":
    with suppress(psutil.Error):
        psutil.Process().nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))
    with suppress(OSError):  # Linux shares the cores between sessions first, and this process has its own.
        Path("/proc/self/autogroup").write_text("19")
    build(_HEAD_START)
