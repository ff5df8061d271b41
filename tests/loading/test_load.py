"""Whole loads, through the command. Each starts Java, so each test checks several things."""

import io
import shutil
from pathlib import Path

import pandas as pd
import pytest

from qa_agent.cli.main import main
from qa_agent.errors import QaError
from qa_agent.graph import open_graph
from qa_agent.graph.values import plain
from qa_agent.loading.formats import identify
from qa_agent.loading.tables.job import TableJob
from qa_agent.loading.tables.names import label_for, property_for
from qa_agent.server import Managed, admin

EXPORTS = Path(__file__).with_name("exports")
HIVES = [["Ines Marl", "Linden Row", 10], ["Tomo Reave", "Clover End", 8]]
TENDS = "MATCH (a:Keeper)-[:TENDS]->(b:Hive) RETURN a.name, b.name, b.frames ORDER BY a.name"


@pytest.fixture
def loader(settings_for, tmp_path, capsys, monkeypatch):
    """Loads into the graph "hr" of a home of its own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("qa_agent.progress.shown", False)
    settings = settings_for("hr", home=tmp_path / "Zoë's home")

    class Loader:
        managed = Managed.named(settings.home, "hr")

        def __call__(self, *arguments, status=0):
            found = main(["load", *map(str, arguments), "--graph", "HR", "--home", str(settings.home)])
            output = "".join(capsys.readouterr())
            assert found == status, output
            return output

        def open(self):
            return open_graph(settings)

    return Loader()


def test_the_help_desk_equals_pandas(loader, tmp_path):
    folder = Path(shutil.copytree(EXPORTS / "helpdesk", tmp_path / "desk"))
    frames = {path.name.partition(".")[0]: pd.read_csv(path) for path in sorted(folder.iterdir())}
    (folder / "Größen.csv").write_text(
        'Größe,Text,Tags,Sent\n007,"a ""b"",\nc\\","[""x;y"",""z""]",2026-01-02 03:04:05+01\n', encoding="utf-8"
    )
    assert "Loaded 10,209 nodes and 24,283 relationships" in loader(folder, "--yes")

    tickets = frames["tickets"]
    tickets["Refund Amount"] = tickets["Refund Amount"].str.replace("[$,]", "", regex=True).astype(float)
    tickets["Reopened"] = tickets["Reopened"] == "Y"
    with loader.open() as graph:
        for name, frame in frames.items():
            stored = graph.read(f"MATCH (n:{label_for(name)}) RETURN properties(n) ORDER BY id(n)").rows
            loaded = pd.DataFrame([plain(properties) for (properties,) in stored])
            for header in frame.columns.drop([header for header in frame.columns[1:] if header.endswith(" ID")]):
                column = loaded.get(property_for(header), loaded.get("name"))
                expected = frame[header]
                if header.endswith((" At", " Date")):
                    column, expected = pd.to_datetime(column), pd.to_datetime(expected)
                pd.testing.assert_series_equal(column, expected, check_names=False, check_dtype=False)
        for name, key, end, header in [
            ("tickets", "Ticket ID", "customerId", "Customer ID"),
            ("tickets", "Ticket ID", "agentId", "Agent ID"),
            ("tickets", "Ticket ID", "productId", "Product ID"),
            ("time_entries", "Entry ID", "ticketId", "Ticket ID"),
            ("time_entries", "Entry ID", "agentId", "Agent ID"),
            ("agents", "Agent ID", "teamId", "Team ID"),
            ("agents", "Agent ID", "agentId", "Manager ID"),
        ]:
            query = f"MATCH (a:{label_for(name)})-->(b) WHERE b.{end} IS NOT NULL RETURN a.{property_for(key)}, b.{end}"
            assert sorted(graph.read(query).rows) == sorted(frames[name][[key, header]].dropna().values.tolist())
        assert plain(graph.read("MATCH (n) WHERE n.größe = '007' RETURN n.text, n.tags, n.sent.hour").rows) == [
            ['a "b",\nc\\', ["x;y", "z"], 3]
        ]


def test_a_workbook_stages_what_its_folder_does(tmp_path):
    with pd.ExcelWriter(tmp_path / "desk.xlsx", engine="xlsxwriter") as book:
        for path in sorted((EXPORTS / "helpdesk").iterdir()):
            frame = pd.read_csv(path)
            for header in frame.columns[frame.columns.str.endswith((" At", " Date"))]:
                frame[header] = pd.to_datetime(frame[header])
            frame.to_excel(book, sheet_name=path.name.partition(".")[0], index=False)

    def staged(path):
        job = TableJob(identify(path).files, tmp_path / "work")
        job.propose()
        names = [name for option in job._staged.options if ".csv" in option for name in option.split("=")[2].split(",")]
        files = [sorted((tmp_path / "work" / name).read_text().splitlines()) for name in names]
        job.close()
        return job.report(), files

    assert staged(tmp_path / "desk.xlsx") == staged(EXPORTS / "helpdesk")


def test_a_mapping_is_reviewed_kept_and_brought_back(loader, tmp_path, monkeypatch):
    path = tmp_path / "staff.csv"
    path.write_text("Name,Pay\nAda,10\nBo,20\n")
    assert "--yes" in loader(path, status=2) and loader.managed.store() is None
    assert "nothing to undo" in loader("--undo", status=2)
    loader(path, "--save-mapping", "saved.yaml")
    assert "label: Staff" in Path("saved.yaml").read_text() and loader.managed.store() is None

    class Terminal(io.StringIO):
        def isatty(self):
            return True

        def readline(self):
            for draft in Path().glob("HR-mapping.yaml"):
                draft.write_text(draft.read_text().replace("label: Staff", "label: Employee"))
            return super().readline()

    monkeypatch.setattr("sys.stdin", Terminal("e\n\ny\n"))
    assert "replaced" not in loader(path)
    first = loader.managed.store()

    path.write_text("Name,Salary\nAda,10\n")
    assert 'no longer has the column "Pay"' in loader(path, "--yes", status=2)
    (tmp_path / "cut.cypher").write_text(":begin\nCREATE (:Staff);\n")
    assert "cut off" in loader("cut.cypher", status=2)
    assert list(loader.managed.folder.glob("store-*")) == [first.folder]

    (tmp_path / "june.csv").write_text("NAME,PAY\nCy,30\n")
    output = loader("june.csv")
    assert "1 Employee node" in output and 'replaced the earlier graph "hr"' in output
    loader("--undo")
    with loader.open() as graph:
        assert graph.read("MATCH (n:Employee) RETURN sum(n.pay)").rows == [[30]]
        assert graph.read("MATCH (n:Employee) RETURN count(n)").rows == [[2]]
    loader("--undo")
    assert loader.managed.previous() == first and not first.process()


def test_the_importers_own_files_and_a_dump_of_them(loader, tmp_path):
    folder = Path(shutil.copytree(EXPORTS / "admin-csv", tmp_path / "a, b"))
    header, _, rows = (folder / "rels.csv").read_text().partition("\n")
    (folder / "rels_header.csv").write_text(header)
    (folder / "rels.csv").write_text(rows + "0,9,TENDS\n")
    assert "missing node 9" in loader(folder, status=2)
    (folder / "rels.csv").write_text(rows)
    assert "Loaded 4 nodes and 2 relationships" in loader(folder)

    admin._run(loader.managed.store(), tmp_path, ["dump", "neo4j", f"--to-path={tmp_path}"], more_jars=[admin._zstd()])
    dump = tmp_path / "neo4j.dump"
    (tmp_path / "cut.dump").write_bytes(dump.read_bytes()[:-500])
    assert "not a whole Neo4j dump" in loader("cut.dump", status=2)
    assert "Loaded 4 nodes and 2 relationships" in loader(dump)
    with loader.open() as graph:
        assert graph.read(TENDS).rows == HIVES


def test_a_script_reads_the_files_beside_it_only_while_it_loads(loader):
    loader(EXPORTS / "csv-beside")
    with loader.open() as graph:
        assert graph.read(TENDS).rows == HIVES
        with pytest.raises(QaError, match="allow_csv_import_from_file_urls"):
            graph.read("LOAD CSV FROM 'file:///0-people.csv' AS row RETURN row")
