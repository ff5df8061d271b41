"""Neo4j's jars: a pinned list, fetched once for all homes and checked against our own hashes."""

import hashlib
import os
import shutil
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path
from tenacity import retry, stop_after_attempt, wait_exponential

from qa_agent import progress
from qa_agent.errors import QaError
from qa_agent.files import private_folder
from qa_agent.server.locks import held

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
    root = os.environ.get("QA_AGENT_CACHE") or user_cache_path("qa-agent", appauthor=False)
    return Path(root).expanduser().absolute() / f"neo4j-{VERSION}"


def pinned() -> list[Jar]:
    lines = Path(__file__).with_name("jars.txt").read_text().splitlines()
    return [Jar(name, int(size), sha256) for name, size, sha256 in (line.split() for line in lines[1:])]


def fetch(jars: list[Jar], folder: Path) -> None:
    """Download into `folder`/lib whichever jars are missing or damaged."""
    library, partial = private_folder(folder / "lib"), folder / "partial"
    with held(folder / "fetch.lock", "Waiting for another command to download Neo4j"):
        missing = sorted((jar for jar in jars if not jar.is_at(library / jar.name)), key=lambda jar: -jar.size)
        if not missing:
            return
        size = sum(jar.size for jar in missing)
        pool = ThreadPoolExecutor(8)
        try:
            with progress.bar(f"Downloading Neo4j {VERSION} ({size / 1e6:.0f} MB, once)", size) as advance:
                for done in as_completed([pool.submit(_download, jar, partial, library) for jar in missing]):
                    advance(done.result())
        except (OSError, RuntimeError, ValueError) as error:
            raise QaError(
                f"Could not download Neo4j: {_cause(error)}. Run the command again to resume, "
                "or set QA_AGENT_MAVEN_URL to a Maven mirror, or NEO4J_URI to a server of your own."
            ) from error
        finally:
            pool.shutdown(cancel_futures=True)
            shutil.rmtree(partial, ignore_errors=True)


@retry(stop=stop_after_attempt(3), wait=wait_exponential(0.2), reraise=True)
def _download(jar: Jar, partial: Path, library: Path) -> int:
    from jgo.maven import MavenContext

    # jgo takes any file that it finds for a whole one, so each attempt starts in an empty folder.
    folder = partial / jar.name
    shutil.rmtree(folder, ignore_errors=True)
    mirror = os.environ.get("QA_AGENT_MAVEN_URL", "").rstrip("/")
    maven = MavenContext(repo_cache=folder, remote_repos={"mirror": mirror} if mirror else None, timeout=20)
    group, artifact, version = jar.coordinates.split(":")
    path = maven.project(group, artifact).at_version(version).artifact().resolve()
    if not jar.is_at(path):
        raise ValueError(f"{jar.name} arrived damaged")
    path.replace(library / jar.name)
    return jar.size


def _cause(error: Exception) -> str:
    """In our own words, because the libraries' messages quote the address, which may hold a mirror's login."""
    if isinstance(error, OSError):
        return error.strerror or "the Maven repository did not answer, or broke off"
    return str(error) if type(error) is ValueError else "the Maven repository lacks a file, or refused it"
