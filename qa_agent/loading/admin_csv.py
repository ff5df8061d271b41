"""CSV files with the headers of `neo4j-admin database import`, which go to that importer as they are."""

import re
import shutil
from pathlib import Path
from typing import NamedTuple

from qa_agent import progress
from qa_agent.errors import UsageError
from qa_agent.files import private_folder, read_lines, read_start
from qa_agent.server import Store, admin
from qa_agent.text import name_words

_ID_FIELD = re.compile(r':(START_|END_)?ID(\([^)]*\))?(\{[^}]*\})?"?\s*([,;|\t]|$)', re.IGNORECASE)
_FILLER_WORDS = {"nodes", "node", "relationships", "rels", "edges"}


class _Group(NamedTuple):
    """A header, and the files that are read under it. The first of them holds the header."""

    header: str
    files: list[Path]

    @property
    def option(self) -> str:
        """The start of the importer's option. Without a :LABEL or :TYPE column, the file's name stands in."""
        header, words = self.header.upper(), _telling_words(self.files[0])
        if ":START_ID" in header:
            return "--relationships=" if ":TYPE" in header else f"--relationships={'_'.join(words).upper() or 'LINK'}="
        id_space = re.search(r":ID\((\w+)\)", self.header, re.IGNORECASE)
        label = id_space[1] if id_space else "".join(map(str.capitalize, words))
        return "--nodes=" if ":LABEL" in header else f"--nodes={label or 'Node'}="


def has_admin_header(path: Path) -> bool:
    return bool(_ID_FIELD.search(_first_line(path)))


def build(files: list[Path], store: Store) -> tuple[int, int]:
    groups = _groups(files)
    delimiter = max(",;|\t", key="".join(group.header for group in groups).count)
    options = [
        f"--delimiter=U+{ord(delimiter):04X}",
        f"--array-delimiter={'|' if delimiter == ';' else ';'}",
        f"--multiline-fields={str(any(map(_has_multiline_field, files))).lower()}",
        "--strict=true",
    ]
    # The importer splits its options at commas and equals signs, so it is given copies under plain names.
    folder = private_folder(store.folder / "staging")
    names = {file: re.sub(r"[^\w.-]", "_", file.name) for file in files}
    for file, name in names.items():
        shutil.copyfile(file, folder / name)
    options += [group.option + ",".join(names[file] for file in group.files) for group in groups]
    try:
        with progress.bar("Importing"):
            return admin.import_csv(store, folder, options)
    except admin.AdminError as error:
        raise UsageError(f"Neo4j's importer refused {files[0].parent}: {error}. Nothing was loaded.") from None
    finally:
        shutil.rmtree(folder)


def _groups(files: list[Path]) -> list[_Group]:
    """A file with no header belongs under the header file of the same name: people-part1.csv, people_header.csv."""
    groups = {file: _Group(_first_line(file), [file]) for file in files if has_admin_header(file)}
    for file in files:
        if file in groups:
            continue
        owners = [header for header in groups if _name_without_part(header) == _name_without_part(file)]
        if len(owners) != 1:
            raise UsageError(f"{file} has no :ID or :START_ID header, as the files beside it do. Add one, or move it.")
        groups[owners[0]].files.append(file)
    if all(":START_ID" in group.header.upper() for group in groups.values()):
        raise UsageError(f"{files[0]} holds relationships only. Load the folder that also holds the nodes.")
    return list(groups.values())


def _name_without_part(file: Path) -> list[str]:
    words = name_words(re.sub(r"\.[ct]sv(\.gz)?$", "", file.name, flags=re.IGNORECASE))
    return [word for word in words if word not in ("header", "headers", "part", "data") and not word.isdigit()]


def _telling_words(file: Path) -> list[str]:
    return [word for word in _name_without_part(file) if word not in _FILLER_WORDS]


def _first_line(path: Path) -> str:
    return read_start(path).partition("\n")[0]


def _has_multiline_field(path: Path) -> bool:
    """Allowing for one slows the importer, so it is asked to only when a quote is left open on some line."""
    return any(line.count('"') % 2 for line in read_lines(path))
