"""Files that users bring, files that we keep, and files that we ship."""

import gzip
import os
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from qa_agent.errors import UsageError

MAX_LINE = 16_000_000


def shipped(name: str) -> Path:
    """`prompts` or `datasets`: inside the package in a wheel, beside it in a clone."""
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name


def sample_scripts() -> dict[str, Path]:
    """The script of each sample graph, by the graph's name."""
    return {script.parent.name: script for script in sorted(shipped("datasets").glob("*/graph.cypher"))}


def word_list(path: Path) -> list[str]:
    """The lines of a list that we ship, without comments and blank lines."""
    lines = path.read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line.strip() and not line.startswith("#")]


def cache_folder() -> Path:
    """Where downloads are kept, for all homes."""
    from platformdirs import user_cache_path

    root = os.environ.get("QA_AGENT_CACHE") or user_cache_path("qa-agent", appauthor=False)
    return Path(root).expanduser().absolute()


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """A user's UTF-8 file, which may be gzipped."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8 and try again.") from None
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise UsageError(f"Cannot read {path}: {cause}. Check the path and the file.") from None


def read_lines(path: Path) -> Iterator[str]:
    """The lines of a user's file, each with its line end."""
    with open_text(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE), ""), 1):
            if len(line) == MAX_LINE:
                raise UsageError(f"{path}, line {number}: over {MAX_LINE:,} characters. Split the line.")
            yield line


def read_start(path: Path) -> str:
    """Enough of a user's file to tell what it is."""
    with open_text(path) as file:
        return file.read(65_536)


def read_text(path: Path) -> str:
    return "".join(read_lines(path))


def private_folder(path: Path) -> Path:
    """Create the folder, and each missing parent, for its owner alone."""
    if not path.is_dir():
        private_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
    return path


def write_whole(path: Path, data: str | bytes) -> None:
    """Replace the file in one step, so that a crash or a full disk leaves the old one. Only its owner can read it."""
    handle, name = tempfile.mkstemp(dir=private_folder(path.parent), prefix=f".{path.name}.")
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(data.encode() if isinstance(data, str) else data)
            file.flush()
            os.fsync(handle)
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)
