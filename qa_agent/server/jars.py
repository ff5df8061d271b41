"""Neo4j's jars: a pinned list, fetched once for all homes and checked against our own hashes."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from qa_agent.files import cache_folder, private_folder
from qa_agent.server.locks import wait_for_lock

VERSION = "2026.08.1"


class Jar(NamedTuple):
    coordinates: str
    size: int
    sha256: str

    @property
    def name(self) -> str:
        return "-".join(self.coordinates.split(":")[1:]) + ".jar"

    def is_at(self, path: Path) -> bool:
        return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == self.sha256


def cache() -> Path:
    return cache_folder() / f"neo4j-{VERSION}"


def pinned() -> list[Jar]:
    lines = Path(__file__).with_name("jars.txt").read_text().splitlines()
    return [Jar(name, int(size), sha256) for name, size, sha256 in (line.split() for line in lines[1:])]


def fetch(jars: list[Jar], folder: Path) -> None:
    """Download into `folder`/lib whichever jars are missing or damaged."""
    library = private_folder(folder / "lib")
    with wait_for_lock(folder / "fetch.lock", "Waiting for another command to download Neo4j"):
        if missing := [jar for jar in jars if not jar.is_at(library / jar.name)]:
            from qa_agent.server.download import download

            for outdated in folder.glob("*.aot"):  # Java ignores a start-up cache that is older than a jar.
                outdated.unlink()
            download(missing, library, f"Neo4j {VERSION}")
