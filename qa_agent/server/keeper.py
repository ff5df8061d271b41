"""The small process beside each server, which starts it and stops it when nobody needs it."""

import os
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from qa_agent.errors import QaError
from qa_agent.server import aot_cache, java
from qa_agent.server.locks import try_lock
from qa_agent.server.managed import Managed
from qa_agent.server.store import Store, end, identity

IDLE_SECONDS = 1800.0
_BUSY = 0.2  # Cores. One long query keeps a server up, though no new one arrives.


def keep(store: Store, idle: float) -> None:
    server = store.process() or psutil.Process(java.launch(store.folder).pid)
    try:
        store.note(server=identity(server.pid), keeper=identity(os.getpid()))
        _watch(store, server, idle)
    except (psutil.Error, FileNotFoundError):
        pass  # The server was killed, or its folder deleted.
    finally:
        end(server, 0)


def _watch(store: Store, server: psutil.Process, idle: float) -> None:
    managed = Managed(store.folder.parent)
    cache_wanted = not java.startup_cache().exists()
    pause = min(2.0, idle / 4)
    while server.status() != psutil.STATUS_ZOMBIE:
        if server.cpu_percent(pause) > 100 * _BUSY:
            store.touch()
        with suppress(QaError):
            if managed.store() != store:
                store.touch()
                managed.sweep_if_abandoned()
        if cache_wanted and store.has_started():
            aot_cache.start_building()
            cache_wanted = False
        if store.idle_seconds() > idle:
            with try_lock(store.folder / "start.lock") as locked:
                if locked:
                    store.note(ready=False)
                    end(server, 60)
                    return


def _idle_setting() -> float:
    try:
        return max(1.0, float(os.environ["QA_AGENT_IDLE"]))
    except (KeyError, ValueError):
        return IDLE_SECONDS


if __name__ == "__main__":
    keep(Store(Path(sys.argv[1].partition("=")[2])), _idle_setting())
