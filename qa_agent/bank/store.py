"""The bank as a graph: (:Label)<-[:FROM]-(:Pair)-[:TO]->(:Label), with words and approved questions as (:Entry)."""

import json
from dataclasses import asdict
from typing import Any

from qa_agent import progress
from qa_agent.bank.pairs import Pair
from qa_agent.errors import QaError
from qa_agent.graph import Graph
from qa_agent.vocabulary.model import SECTIONS, Vocabulary, entries
from qa_agent.vocabulary.validation import ValidationError, normalize

VERSION = 1
_LISTS = ("ignore", "covered")
# Every node of ours has this label, so that nothing else on a user's own server is ever matched.
_OURS = "QaBank {graph: $graph}"


def fetch(bank: Graph, key: str) -> tuple[Vocabulary, dict[str, Any]]:
    """The vocabulary and the approved questions that the bank holds for a graph."""
    _check_version(bank, key)
    found: dict[str, Any] = {}
    query = f"MATCH (n:Entry:{_OURS}) RETURN n.section, n.key, n.json ORDER BY n.section, n.key"
    for section, name, text in bank.read(query, {"graph": key}).rows:
        try:
            # Others can write to a shared bank, so an entry is checked like a file's.
            entry = normalize("ignore" if section == "covered" else section, json.loads(text))
        except (ValidationError, ValueError, TypeError, KeyError):
            progress.tell(f"The bank's entry {section} {name} is damaged, and is left out.")
            continue
        if section in _LISTS:
            found[section] = list(dict.fromkeys(found.get(section, []) + entry))
        elif section in SECTIONS or (section == "approved" and ("plan" in entry or "cypher" in entry)):
            found.setdefault(section, {})[str(name)] = entry
    return found, found.pop("approved", {})


def _check_version(bank: Graph, key: str) -> None:
    for (version,) in bank.read(f"MATCH (n:Bank:{_OURS}) RETURN n.version", {"graph": key}).rows:
        if version != VERSION:
            raise QaError(f"The bank has format {version}, and this qa-agent reads format {VERSION}. Upgrade qa-agent.")


def publish(bank: Graph, key: str, pairs: list[Pair] | None, vocabulary: Vocabulary, approved: dict[str, Any]) -> None:
    """Replace the graph's pairs, and add or replace entries. None is removed, since another home may own it."""
    _check_version(bank, key)
    # What an answer held stays in the user's file: even a digest of a short answer can be guessed.
    asked = {name: {k: v for k, v in entry.items() if k != "expect"} for name, entry in approved.items()}
    whole = vocabulary | {"approved": asked}
    rows = [
        [section, name, json.dumps(entry)]
        for section in (*SECTIONS, "approved")
        for name, entry in entries(whole, section)
    ]
    rows += [[section, "", json.dumps(vocabulary[section])] for section in _LISTS if section in vocabulary]
    given = {"graph": key, "version": VERSION, "rows": rows, "pairs": [asdict(pair) for pair in pairs or ()]}
    with bank.transaction() as transaction:
        transaction.write(f"MERGE (n:Bank:{_OURS}) SET n.version = $version, n.updated = datetime()", given)
        transaction.write(
            f"""MATCH (n:Entry:{_OURS}) WHERE [n.section, n.key] IN [row IN $rows | row[..2]] DELETE n
                WITH count(*) AS gone UNWIND $rows AS row
                CREATE (n:Entry:{_OURS}) SET n.section = row[0], n.key = row[1], n.json = row[2]""",
            given,
        )
        if pairs is not None:
            transaction.write(f"MATCH (n:{_OURS}) WHERE n:Pair OR n:Label DETACH DELETE n", given)
            transaction.write(
                f"""UNWIND $pairs AS pair
                    MERGE (a:Label:QaBank {{graph: $graph, name: pair.source}})
                    MERGE (b:Label:QaBank {{graph: $graph, name: pair.target}})
                    CREATE (a)<-[:FROM]-(p:Pair:{_OURS})-[:TO]->(b)
                    SET p += pair {{.via, .question, .subject, .answer}}""",
                given,
            )
