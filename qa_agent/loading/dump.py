"""Archives made by `neo4j-admin database dump`."""

from pathlib import Path

from qa_agent import progress
from qa_agent.errors import UsageError
from qa_agent.server import Store, admin

MARKS = (b"DZV", b"DGV", b"BZV", b"BGV")  # how Neo4j 5's dumps and backups begin


def unpack(path: Path, store: Store) -> None:
    with progress.bar(f"Unpacking {path.name}"):
        try:
            admin.unpack_dump(store, path)
        except admin.AdminError as error:
            raise UsageError(f"{path} is not a whole Neo4j dump ({error}). Make the dump again.") from None
        try:
            admin.migrate(store)
        except admin.AdminError as error:
            raise cannot_open(path, str(error)) from None


def cannot_open(path: Path, cause: str) -> UsageError:
    return UsageError(
        f"Neo4j Community cannot open the store in {path} ({cause.rstrip('.')}). It opens neither Enterprise's and "
        "Aura's block format, nor their constraints, nor stores from before 4.3. Export the graph with "
        "apoc.export.json.all instead, or ask its server directly by setting NEO4J_URI."
    )
