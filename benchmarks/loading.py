"""Loads a million nodes and three million relationships from plain CSV files, beside Neo4j's own importer.

    python benchmarks/loading.py [NODES]

The importer is given perfect files: typed headers and integer ids. Memory is the peak of all of a run's processes.
The targets, on idle cores, are 30 s, 2 GB, and 1.5 times the importer's time.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import duckdb
import psutil

from qa_agent.server import jars, java


def write_files(folder, nodes):
    companies = nodes // 10
    people = nodes - companies
    day = "DATE '2000-01-01' + (hash(i, 1) % 9000)::INTEGER"
    tables = {
        "people": (
            "person_id:ID(Person),name,city,age:long,joined:date",
            f"SELECT i AS person_id, 'Person ' || hex(hash(i)) AS name, 'City ' || hash(i, 2) % 200 AS city, "
            f"18 + hash(i, 3) % 60 AS age, {day} AS joined FROM range({people}) AS numbers(i)",
        ),
        "companies": (
            "company_id:ID(Company),name,revenue:double",
            f"SELECT i AS company_id, 'Company ' || hex(hash(i)) AS name, hash(i, 4) % 10000000 / 100 AS revenue "
            f"FROM range({companies}) AS numbers(i)",
        ),
        "knows": (
            ":START_ID(Person),:END_ID(Person),since:long",
            f"SELECT hash(i, 5) % {people} AS from_person_id, hash(i, 6) % {people} AS to_person_id, "
            f"2000 + hash(i, 7) % 25 AS since FROM range({2 * nodes}) AS numbers(i)",
        ),
        "works_at": (
            ":START_ID(Person),:END_ID(Company)",
            f"SELECT hash(i, 8) % {people} AS person_id, hash(i, 9) % {companies} AS company_id "
            f"FROM range({nodes}) AS numbers(i)",
        ),
    }
    for name in ("plain", "perfect"):
        (folder / name).mkdir()
    for name, (header, query) in tables.items():
        duckdb.execute(f"COPY ({query}) TO '{folder}/plain/{name}.csv'")
        rows = (folder / "plain" / f"{name}.csv").read_text().partition("\n")[2]
        (folder / "perfect" / f"{name}.csv").write_text(f"{header}\n{rows}")


def measure(title, command, **options):
    before, start, peak = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic(), 0
    with tempfile.TemporaryFile("w+") as output:
        process = psutil.Popen(list(map(str, command)), stdout=output, stderr=subprocess.STDOUT, **options)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(part.memory_info().rss for part in [process, *process.children(recursive=True)]))
            time.sleep(0.1)
        output.seek(0)
        lines = output.read().strip().splitlines()
    if process.returncode:
        sys.exit("\n".join([f"{title} failed:", *lines[-30:]]))
    after, wall = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic() - start
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(f"{title}: {wall:.1f} s, {cpu:.1f} processor seconds, {peak / 1e9:.2f} GB, load {os.getloadavg()[0]:.1f}")
    print("   ", *(line.strip() for line in lines[-6:] if "node" in line or "relationship" in line))
    return wall, cpu


def main():
    jars.fetch(jars.pinned(), jars.cache())
    java.fetch()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_files(folder, int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
        command = Path(sys.executable).with_name("qa-agent")
        ours = measure("qa-agent load", [command, "load", folder / "plain", "--graph=g", "--yes", f"--home={folder}"])
        (folder / "neo4j.conf").touch()
        importer = [java.executable(), "--add-opens=java.base/java.nio=ALL-UNNAMED", "-cp", jars.cache() / "lib" / "*"]
        importer += ["org.neo4j.cli.AdminTool", "database", "import", "full", "neo4j", "--id-type=integer"]
        importer += ["--path-pattern-style=none"]  # By default a name is a pattern, which needs a folder before it.
        importer += ["--nodes=Person=people.csv", "--nodes=Company=companies.csv"]
        importer += ["--relationships=KNOWS=knows.csv", "--relationships=WORKS_AT=works_at.csv"]
        home = {"NEO4J_HOME": name, "NEO4J_CONF": name}
        theirs = measure("neo4j-admin", importer, cwd=folder / "perfect", env=os.environ | home)
    print(f"Ratio: {ours[0] / theirs[0]:.2f} in time, {ours[1] / theirs[1]:.2f} in processor time")


if __name__ == "__main__":
    main()
