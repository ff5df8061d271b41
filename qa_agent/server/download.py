"""Fetching jars from a Maven repository."""

import os
import shutil
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import TYPE_CHECKING, Any

import requests
from jgo.maven import MavenContext, PythonResolver
from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_exponential

from qa_agent import progress
from qa_agent.errors import QaError

if TYPE_CHECKING:
    from qa_agent.server.jars import Jar

_TROUBLE = (requests.RequestException, ValueError)


class _Resolver(PythonResolver):
    """jgo's own makes two new TLS connections for each jar, which is most of the time that a first run takes."""

    def __init__(self, advance: Callable[[int], None]) -> None:
        super().__init__()
        self.cancelled = threading.Event()
        self._session, self._advance = requests.Session(), advance

    def download(self, artifact: Any) -> Path:
        (repository,) = artifact.context.remote_repos.values()
        path: Path = artifact.cached_path
        path.parent.mkdir(parents=True, exist_ok=True)
        address = f"{repository}/{artifact.component.path_prefix.as_posix()}/{artifact.filename}"
        with self._session.get(address, stream=True, timeout=(5, 20)) as response, path.open("wb") as file:
            response.raise_for_status()
            for chunk in response.iter_content(2**18):
                if self.cancelled.is_set():
                    raise InterruptedError
                self._advance(file.write(chunk))
        return path


def download(jars: "list[Jar]", library: Path, title: str) -> None:
    """A jar appears in `library` only once it is whole and its hash is right."""
    partial, size = library.with_name("partial"), sum(jar.size for jar in jars)
    with progress.bar(f"Downloading {title} ({size / 1e6:.0f} MB, once)", size) as advance:
        pool, resolver = ThreadPoolExecutor(8), _Resolver(advance)
        try:
            largest_first = sorted(jars, key=lambda jar: -jar.size)
            for done in as_completed(
                pool.submit(_download_jar, jar, resolver, partial, library) for jar in largest_first
            ):
                done.result()
        except _TROUBLE as error:
            raise QaError(
                f"Could not download Neo4j: {_cause(error)}. Run the command again to resume, "
                "or set QA_AGENT_MAVEN_URL to a Maven mirror, or NEO4J_URI to a server of your own."
            ) from None
        finally:
            resolver.cancelled.set()
            pool.shutdown(cancel_futures=True)
            shutil.rmtree(partial, ignore_errors=True)


@retry(retry=retry_if_exception_type(_TROUBLE), stop=stop_after_attempt(3), wait=wait_exponential(0.3), reraise=True)
def _download_jar(jar: "Jar", resolver: _Resolver, partial: Path, library: Path) -> None:
    if resolver.cancelled.is_set():
        return
    # jgo takes any file that it finds for a whole one, so each attempt starts in an empty folder.
    shutil.rmtree(partial / jar.name, ignore_errors=True)
    mirror = os.environ.get("QA_AGENT_MAVEN_URL", "").rstrip("/")
    maven = MavenContext(resolver, partial / jar.name, remote_repos={"mirror": mirror} if mirror else None)
    group, artifact, version = jar.coordinates.split(":")
    path = maven.project(group, artifact).at_version(version).artifact().resolve()
    if not jar.is_at(path):
        raise ValueError(f"{jar.name} arrived damaged")
    path.replace(library / jar.name)


def _cause(error: Exception) -> str:
    """In our own words, because the library's messages quote the address, which may hold a mirror's login."""
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the Maven repository answered with status {error.response.status_code}"
    if isinstance(error, requests.exceptions.SSLError):
        return "the Maven repository's certificate is not trusted (REQUESTS_CA_BUNDLE names others)"
    return str(error) if type(error) is ValueError else "the Maven repository did not answer, or broke off"
