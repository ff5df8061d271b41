"""How many declared joins `load` finds when a database is saved as CSV files, and how many it invents.

    python benchmarks/joins.py FOLDER tuning|held-out [--show]

FOLDER holds NAME/NAME.sqlite.gz. The databases are split by a checksum of their names. No server is needed.
"""

import argparse
import csv
import gzip
import sqlite3
import tempfile
import zlib
from collections import Counter
from contextlib import closing
from pathlib import Path

from qa_agent.loading.tables.kinds import Profiles
from qa_agent.loading.tables.proposal import propose
from qa_agent.loading.tables.sources import read_tables
from qa_agent.loading.tables.workspace import Workspace


def join(table, columns, target, key):
    return table.lower(), tuple(map(str.lower, columns)), target.lower(), tuple(map(str.lower, key))


def save_as_csv(database, folder):
    """Write each table, and return the declared joins."""
    declared = set()
    for (table,) in database.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall():
        rows = database.execute(f'SELECT * FROM "{table}"')
        with (folder / f"{table}.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([[column[0] for column in rows.description], *rows])
        keys = database.execute('SELECT id, "table", "from", "to" FROM pragma_foreign_key_list(?)', [table]).fetchall()
        for number, target in {key[:2] for key in keys}:
            pairs = [key[2:] for key in keys if key[0] == number]
            declared.add(join(table, [pair[0] for pair in pairs], target, [pair[1] for pair in pairs]))
    return declared


def proposed_joins(files, folder):
    with closing(Workspace(folder)) as workspace:
        tables = read_tables(workspace, files, [])
        mapping = propose(workspace, tables, Profiles(workspace, tables))
    return {
        join(name, found.columns, found.to, found.key) for name, rule in mapping.tables.items() for found in rule.joins
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("half", choices=["tuning", "held-out"])
    parser.add_argument("--show", action="store_true", help="list each miss")
    args = parser.parse_args()
    totals = Counter()
    for packed in sorted(args.folder.glob("*/*.sqlite.gz")):
        if ["tuning", "held-out"][zlib.crc32(packed.parent.name.encode()) % 2] != args.half:
            continue
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "tables").mkdir()
            (folder / "all.sqlite").write_bytes(gzip.decompress(packed.read_bytes()))
            with closing(sqlite3.connect(folder / "all.sqlite")) as database:
                declared = save_as_csv(database, folder / "tables")
            from_csv = proposed_joins(sorted((folder / "tables").iterdir()), folder)
            from_sqlite = proposed_joins([folder / "all.sqlite"], folder)
        totals.update(databases=1, declared=len(declared), proposed=len(from_csv), found=len(from_csv & declared))
        totals.update(sqlite=len(from_sqlite & declared))
        if args.show:
            for verdict, joins in (("missed", declared - from_csv), ("invented", from_csv - declared)):
                for found in sorted(joins):
                    print(packed.parent.name, verdict, *found)
    invented = totals["proposed"] - totals["found"]
    print(f"{totals['databases']} databases declare {totals['declared']} joins.")
    print(f"From CSV: {totals['found']} found ({totals['found'] / totals['declared']:.1%}).")
    print(f"Of {totals['proposed']} proposed, {invented} are not declared ({invented / totals['proposed']:.1%}).")
    print(f"From SQLite: {totals['sqlite']} made.")


if __name__ == "__main__":
    main()
