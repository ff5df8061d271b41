"""Neo4j's admin tool, which fills a store while no server runs on it."""

import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from qa_agent.errors import QaError
from qa_agent.server import jars, java
from qa_agent.server.store import Store

DATABASE = "neo4j"
# Only dumps need it, so it is fetched when the first one is loaded.
_ZSTD = jars.Jar(
    "com.github.luben:zstd-jni:1.5.7-11", 7569993, "e45c18832293934924e4f2f1dd97ee2083a74def46caeeea1346cf817a37cea4"
)
_JAVA_OPTIONS = (
    "-Xmx1g",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",
    "--add-opens=java.base/java.nio=ALL-UNNAMED",
    "--enable-native-access=ALL-UNNAMED",
    "--sun-misc-unsafe-memory-access=allow",
)


class AdminError(QaError):
    """The tool refused its input. The message is the tool's own, for the caller to explain."""


def import_csv(store: Store, folder: Path, options: Sequence[str]) -> tuple[int, int]:
    """Run `database import` on files in the folder, and return how many nodes and relationships it made."""
    fixed = ("--path-pattern-style=none", "--bad-tolerance=0", "--max-off-heap-memory=700m")
    output = _run(store, folder, ["import", "full", DATABASE, f"--report-file={folder / 'report'}", *fixed, *options])
    counts = re.search(r"Imported:\s+(\d+) nodes\s+(\d+) relationships", output)
    if counts is None:
        raise AdminError("the importer did not say what it had made")
    return int(counts[1]), int(counts[2])


def unpack_dump(store: Store, dump: Path) -> None:
    _run(store, store.folder, ["load", DATABASE, "--from-stdin"], dump, [_zstd()])


def migrate(store: Store) -> None:
    """Bring a store of Neo4j 4 or 5 up to our version."""
    _run(store, store.folder, ["migrate", DATABASE, "--force-btree-indexes-to-range"])


def _zstd() -> Path:
    folder = jars.cache() / "dumps"
    jars.fetch([_ZSTD], folder)
    return folder / "lib" / _ZSTD.name


def _run(
    store: Store, folder: Path, arguments: list[str], source: Path = Path(os.devnull), more_jars: Sequence[Path] = ()
) -> str:
    jars.fetch(jars.pinned(), jars.cache())
    java.fetch()
    store.check_room()
    store.configure()
    class_path = os.pathsep.join(map(str, [jars.cache() / "lib" / "*", *more_jars]))
    environment = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT", "TEMP", "TMP") if name in os.environ}
    # Java needs a UTF-8 locale to read a path or a label with an accent.
    environment |= {"NEO4J_HOME": str(store.folder), "NEO4J_CONF": str(store.folder), "LC_ALL": "C.UTF-8"}
    with source.open("rb") as standard_input:
        finished = subprocess.run(
            [java.executable(), *_JAVA_OPTIONS, "-cp", class_path, "org.neo4j.cli.AdminTool", "database", *arguments],
            cwd=folder,
            env=environment,
            stdin=standard_input,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            umask=0o077 if os.name == "posix" else -1,
        )
    if finished.returncode:
        store.check_room()
        raise AdminError(_complaint(finished.stdout).replace(f"{folder}{os.sep}", ""))
    return finished.stdout


def _complaint(output: str) -> str:
    """The tool ends its output with the cause, between two rules."""
    cause = (
        output.rpartition("Command Failed")[2] if "Command Failed" in output else output.strip().rpartition("\n\n")[2]
    )
    return " ".join(re.sub(r"-{20,}|Run with '--verbose'.*", "", cause).split())[:400].rstrip(". ")
