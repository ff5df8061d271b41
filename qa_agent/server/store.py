"""One Neo4j home folder, and the server that runs on it."""

import hashlib
import json
import os
import re
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

from qa_agent import progress
from qa_agent.errors import QaError
from qa_agent.files import private_folder, write_whole
from qa_agent.server.locks import try_lock

START_SECONDS = 600
_ROOM_TO_START = 20_000_000


class _NotStarted(QaError):
    pass


@dataclass(frozen=True)
class Login:
    uri: str
    password: str = field(repr=False)


@dataclass(frozen=True)
class Store:
    folder: Path

    @property
    def import_folder(self) -> Path:
        """The only folder that LOAD CSV may read. It exists only while a script that needs it is being loaded."""
        return self.folder / "import"

    def start(self, title: str) -> Login:
        """The running server's login. Costs a millisecond if it is up already."""
        self.touch()
        state = self._state()
        if not (state.get("ready") and _alive(state.get("server")) and _alive(state.get("keeper"))):
            from qa_agent.server import jars, java

            jars.fetch(jars.pinned(), jars.cache())
            java.fetch()
            with progress.bar(f"Starting {title}"), try_lock(self.folder / "start.lock", -1):
                self._bring_up()
        return self.login()

    def login(self) -> Login:
        return Login(f"bolt://127.0.0.1:{self._state().get('port')}", (self.folder / "password").read_text())

    def touch(self) -> None:
        """Put off the idle stop."""
        with suppress(OSError):
            os.utime(self.folder)

    def idle_seconds(self) -> float:
        return time.time() - self.folder.stat().st_mtime

    def process(self) -> psutil.Process | None:
        return _alive(self._state().get("server"))

    def stop(self, patience: float = 60) -> None:
        if self.folder.is_dir():
            with try_lock(self.folder / "start.lock", -1):
                self._bring_down(patience)

    def configure(self) -> int:
        """Write the settings for a start, and return its port."""
        from qa_agent.server.java import memory_mb

        if not (self.folder / "password").exists():
            self._set_password()
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = int(probe.getsockname()[1])
        chosen = (
            f"server.bolt.listen_address=127.0.0.1:{port}\nserver.bolt.advertised_address=127.0.0.1:{port}\n"
            f"server.memory.pagecache.size={memory_mb() // 2}m\n"
            f"server.directories.import={self.import_folder.name}\n"
            f"dbms.security.allow_csv_import_from_file_urls={str(self.import_folder.is_dir()).lower()}\n"
        )
        write_whole(self.folder / "neo4j.conf", Path(__file__).with_name("neo4j.conf").read_text() + chosen)
        return port

    def expect_large(self) -> None:
        """Trade a slower start for faster scans, from now on."""
        from qa_agent.server.java import LARGE

        (self.folder / LARGE).touch(0o600)

    def check_room(self) -> None:
        if psutil.disk_usage(str(self.folder)).free < _ROOM_TO_START:
            raise QaError(f"The disk that holds {self.folder.parent} is full. Free some space and try again.")

    def has_started(self) -> bool:
        return " Started." in self._log("console.log")

    def note(self, **changes: Any) -> None:
        write_whole(self.folder / "running.json", json.dumps(self._state() | changes))

    def _bring_up(self) -> None:
        from qa_agent.server import java

        try:
            self._launch()
        except _NotStarted:
            if "AOT" not in self._log("console.log") + self._log("crash.log"):
                raise
            java.startup_cache().unlink(missing_ok=True)  # It may be damaged, and will be built again.
            self._launch()

    def _launch(self) -> None:
        from qa_agent.server import java

        if not self.process():
            self._bring_down(0)
            self.check_room()
            for log in ("console.log", "crash.log"):
                (self.folder / log).unlink(missing_ok=True)
            self.note(port=self.configure())
        if not _alive(self._state().get("keeper")):
            keeper = java.detach("qa_agent.server.keeper", java.mark(self.folder))
            threading.Thread(target=keeper.wait, daemon=True).start()
            self._wait(lambda: bool(_alive(self._state().get("keeper"))), lambda: keeper.returncode is None)
        self._wait(self.has_started, self.process)
        self.note(ready=True)

    def _wait(self, done: Callable[[], bool], may_yet_start: Callable[[], object]) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not done():
            if not may_yet_start() or time.monotonic() > deadline:
                self._bring_down(0)
                self.check_room()
                raise _NotStarted(f"Neo4j did not start: {self._complaint()}. Check the free memory, and try again.")
            time.sleep(0.03)

    def _bring_down(self, patience: float) -> None:
        from qa_agent.server import java

        # Keepers go first, so that none launches a server behind our back.
        for program, seconds in (("qa_agent.server.keeper", 1), (java.MAIN, patience)):
            for process in processes_with(program, java.mark(self.folder)):
                end(process, seconds)
        (self.folder / "running.json").unlink(missing_ok=True)

    def _set_password(self) -> None:
        # Neo4j's own tool would show the password in the process list, and take two seconds to write this line.
        password, salt = os.urandom(24).hex(), os.urandom(32)
        digest = salt + password.encode()
        for _ in range(1024):
            digest = hashlib.sha256(digest).digest()
        line = f"neo4j:SHA-256,{digest.hex()},{salt.hex()},1024:\n"
        write_whole(private_folder(self.folder / "data" / "dbms") / "auth.ini", line)
        write_whole(self.folder / "password", password)

    def _state(self) -> dict[str, Any]:
        try:
            return dict(json.loads((self.folder / "running.json").read_text()))
        except (OSError, ValueError, TypeError):
            return {}

    def _log(self, name: str) -> str:
        try:
            return (self.folder / name).read_text(errors="replace")
        except OSError:
            return ""

    def _complaint(self) -> str:
        causes = re.findall(r"(?:Caused by:|ERROR|Error:?) (.+)", self._log("console.log"))
        return str(causes[-1][:200].rstrip(". ")) if causes else "its process ended"


def processes_with(*arguments: str) -> list[psutil.Process]:
    """Other processes, found by their command lines, since a kill may have come before an id was noted."""
    return [
        process
        for process in psutil.process_iter(["cmdline"])
        if set(arguments) <= set(process.info["cmdline"] or ()) and process.pid != os.getpid()
    ]


def identity(pid: int) -> list[float]:
    """The id, which may be reused, and the start time, counted on Linux from boot so that no clock change moves it."""
    return [pid, psutil.Process(pid).create_time() - (psutil.boot_time() if psutil.LINUX else 0)]


def end(process: psutil.Process, patience: float) -> None:
    """Ask the process to stop, and make it after `patience` seconds."""
    with suppress(psutil.NoSuchProcess):
        process.terminate()
        deadline = time.monotonic() + patience
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                process.kill()
            time.sleep(0.02)


def _alive(noted: list[Any] | None) -> psutil.Process | None:
    with suppress(psutil.Error):
        if noted and abs(identity(noted[0])[1] - noted[1]) < 1.5:
            process = psutil.Process(noted[0])
            return process if process.status() != psutil.STATUS_ZOMBIE else None
    return None
