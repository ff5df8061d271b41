"""Starting from nothing: a stopped server, a fresh clone, an install."""

import shutil
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.speed_parts.common import PROGRAM, QUESTION, ROOT, Bench, figure, timed
from benchmarks.speed_parts.doors import FILMS
from qa_agent.server import Managed, all_managed, java

ASK = ("ask", QUESTION, "--format", "json")
UV = PROGRAM.with_name("uv")


def restart(bench: Bench) -> None:
    timed(PROGRAM, *ASK, *FILMS)
    _await_cache(java.startup_cache().parents[1])
    _restarts(bench.managed("films"), [PROGRAM, *ASK, *FILMS], {}, min(bench.runs, 5))


def fresh_clone(bench: Bench) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        timed("git", "clone", "--quiet", ROOT, folder / "clone")
        tools = folder / "bin"
        tools.mkdir()
        (tools / "python3").symlink_to(Path(sys.executable).resolve())
        for tool in ("cat", "cksum", "dirname", "uname"):
            (tools / tool).symlink_to(shutil.which(tool))
        caches = ("XDG_CACHE_HOME", "UV_CACHE_DIR", "PIP_CACHE_DIR", "QA_AGENT_CACHE", "QA_AGENT_HOME")
        environment = {one: str(folder / one) for one in caches} | {"PATH": str(tools), "JAVA_HOME": ""}
        command, home = [folder / "clone" / "run", *ASK], folder / "QA_AGENT_HOME"
        try:
            for title, most in (("the first answer", 90), ("the next", 1.5)):
                found = timed(*command, environment=environment, cwd=folder / "clone")
                assert found.rows
                figure(title, found.seconds, "s", most=most)
            figure("until the start-up cache is built, in the background", _await_cache(folder / "QA_AGENT_CACHE"), "s")
            _restarts(Managed.named(home, "films"), command, environment, 1)
        finally:
            for managed in all_managed(home):
                managed.stop()


def installs(bench: Bench) -> None:
    wanted = timed(PROGRAM, *ASK, *FILMS).rows
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        timed(UV, "build", "--quiet", "--wheel", "--out-dir", folder, ROOT)
        for title, source in (("a wheel", next(folder.glob("*.whl"))), ("a git URL", f"git+{ROOT.as_uri()}")):
            place = folder / title.split()[1]
            timed(UV, "venv", "--python", sys.executable, place)
            seconds = timed(UV, "pip", "install", "--python", place, source).seconds
            environment = {"QA_AGENT_HOME": str(place / "home")}
            try:
                found = timed(place / "bin" / "ask", *ASK[1:], environment=environment, cwd=folder)
                prompt = timed(place / "bin" / "ask", QUESTION, "--show-prompt", environment=environment, cwd=folder)
            finally:
                for managed in all_managed(place / "home"):
                    managed.stop()
            right = found.rows == wanted and QUESTION in prompt.output
            note = f"{seconds:.1f} s to install, {found.seconds:.1f} s to answer in an empty home"
            figure(f"right answers, installed from {title}", int(right), least=1, note=note)


def _await_cache(cache: Path) -> float:
    started = time.monotonic()
    while not any(cache.glob("*/*.aot")):
        if time.monotonic() > started + 900:
            raise SystemExit(f"No start-up cache was built in {cache}.")
        time.sleep(0.5)
    return time.monotonic() - started


def _restarts(managed: Managed, command: list[object], environment: dict[str, str], runs: int) -> None:
    seconds = []
    for _ in range(runs):
        managed.stop()
        found = timed(*command, environment=environment)
        assert found.rows
        seconds.append(found.seconds)
    used = any(part.path.endswith(".aot") for part in managed.store().process().memory_maps())
    note = f"the start-up cache is {'' if used else 'NOT '}in use"
    figure("an answer from a stopped server", median(seconds), "s", most=5, note=note)
