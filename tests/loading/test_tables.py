"""From tables to the files that the importer is given. None of this needs a server."""

import csv
import datetime
import json
import re
import sqlite3
import zipfile
from contextlib import closing
from itertools import count
from types import SimpleNamespace

import duckdb
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qa_agent.errors import UsageError
from qa_agent.loading.formats import identify
from qa_agent.loading.tables import sources, spellings
from qa_agent.loading.tables.job import TableJob
from qa_agent.loading.tables.kinds import reader
from qa_agent.loading.tables.mapping import ColumnRule, Mapping
from qa_agent.loading.tables.workspace import Workspace, text
from qa_agent.models import ScriptedModel

ORDERS = """Order ID,Item,Placed,Total
1,Pen,2026-01-13,1200.5
2,Ink,2026-02-01,3
3,Pad,2026-03-02,4
"""
STAFF = {
    "staff": "Staff No,Full Name,Dept,Boss\n7,Ada,D1,\n8,Bo,D1,7\n9,Cy,D2,7\n10,Di,D2,8\n11,Ed,D1,8\n",
    "departments": "code,name\nD1,Sales\nD2,Legal\n",
    "projects": "id,title,size\n1,Moon,1\n2,Mars,2\n",
    "staff_projects": "project_id,staff_no,hours\n1,7,5\n2,7,6\n2,8,1\n",
}


@pytest.fixture
def staged(tmp_path):
    """staged(name=text, ...) or staged(path): the rows of each label and type, the report and the mapping."""
    numbers = count()

    def stage(path=None, mapping=None, model=None, **tables):
        folder = tmp_path / f"load {next(numbers)} [it's new]"
        folder.mkdir()
        for name, content in tables.items():
            (folder / f"{name}.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        with closing(TableJob(identify(path or folder).files, folder / "work")) as job:
            if mapping:
                (folder / "mapping.yaml").write_text(mapping, encoding="utf-8")
                job.follow_file(folder / "mapping.yaml")
            else:
                job.propose(model)
            rows = importer_rows(job._staged.options, folder / "work")
            return SimpleNamespace(rows=rows, report="\n".join(job.report()), mapping=job.mapping.as_yaml())

    return stage


def importer_rows(options, folder):
    found = {}
    for _, name, files in (option.split("=") for option in options if option.count("=") == 2):
        header, body = (folder / file for file in files.split(","))
        with body.open(encoding="utf-8", newline="") as file:
            rows = csv.DictReader(file, header.read_text(encoding="utf-8").strip().split(","))
            found.setdefault(name, []).extend({key: cell for key, cell in row.items() if cell} for row in rows)
    return {name: sorted(rows, key=lambda row: list(row.values())) for name, rows in found.items()}


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + ORDERS.replace("\n", "\r\n"),
        ORDERS.replace(",", ";").replace(".5", ",5"),
        "sep=;\n" + ORDERS.replace(",", ";").replace("1200.5", "1.200,50"),
        ORDERS.replace(",", "\t"),
        ORDERS.replace("\n", "\r\n").replace("Order ID", '"Order\nID"'),
        ORDERS.replace(",", ", ").replace("Ink", "\xa0Ink "),
        "# Exported: 2026-04-01\n# By: Ada\n" + ORDERS,
        "Orders,,,\n,,,\nWhat,,,Money\n" + ORDERS,
        ORDERS.replace("Total\n", "Total\n,,,GBP\n"),
        ORDERS + "Total,,,1207.5\n,,,\n",
        ORDERS + ",,,1207.5\n",
        ORDERS + "\n(3 rows affected)\n",
        ORDERS.replace("\n3,", "\nOrder ID,Item,Placed,Total\n3,"),
        ORDERS.replace("\n", ",\n"),
        ORDERS.replace("2026-01-13", "13/01/2026").replace("2026-02-01", "01/02/2026"),
        ORDERS.replace("2026-01-13", "1/13/2026").replace("2026-02-01", "2/1/2026"),
        ORDERS.replace("2026-01-13", '"Jan 13th, 2026"').replace("2026-02-01", "1-Feb-26"),
        ORDERS.replace("1200.5", '"1,200.50"').replace("\n1,", "\n1.0,"),
    ],
    ids=count(),
)
def test_a_file_as_people_save_it_gives_the_clean_files_graph(staged, saved):
    assert staged(orders=saved).rows == {
        "Order": [
            {":ID": str(n), "orderId:long": str(n + 1), "item:string": item, "placed:date": day, "total:double": total}
            for n, (item, day, total) in enumerate(
                [("Pen", "2026-01-13", "1200.5"), ("Ink", "2026-02-01", "3.0"), ("Pad", "2026-03-02", "4.0")]
            )
        ]
    }


@pytest.mark.parametrize(
    ("content", "told"),
    [
        (ORDERS[:-6], "cut off"),
        (ORDERS.replace("Ink", '"Ink'), "line 3: a quote is never closed"),
        (ORDERS.replace("Ink", "Ink, blue"), "more cells than its header"),
        (ORDERS.partition("\n")[2], "Add a row of column names"),
        (ORDERS.partition("\n")[0], "no rows"),
        (ORDERS.replace("Ink", "Café").encode("cp1252"), "UTF-8"),
        (",".join(f"c{number}" for number in range(1001)), "over 1,000 columns"),
    ],
    ids=lambda value: value[:20],
)
def test_a_table_that_would_be_misread_is_refused(staged, content, told):
    with pytest.raises(UsageError, match=told):
        staged(orders=content)


def test_kinds_of_value(staged):
    columns = {
        "Zip": (["01234", "98765"], "string", ["01234", "98765"]),
        "Card": (["12345678901234567890", "1"], "string", ["12345678901234567890", "1"]),
        "Trace": (["123456789012345678", "1"], "long", ["123456789012345678", "1"]),
        "Fee": (["($1,250.00)", "$3"], "double", ["-1250.0", "3.0"]),
        "Paid": (["$5", "€5"], "string", ["$5", "€5"]),
        "Rate": (["15%", "2.5 %"], "double", ["15.0", "2.5"]),
        "Open": (["Yes", "n"], "boolean", ["true", "false"]),
        "Due": (["01/02/2026", "03/04/2026"], "string", ["01/02/2026", "03/04/2026"]),
        "Seen": (["2026-01-02 3:04 pm", "2026-01-03"], "localdatetime", ["2026-01-02T15:04:00", "2026-01-03T00:00:00"]),
        "Sent": (["2026-01-02 03:04:05+01:00", ""], "datetime", ["2026-01-02T03:04:05+01:00", None]),
        "Date": (["46023", "46024"], "date", ["2026-01-01", "2026-01-02"]),
        "Land": (["NA", "Total"], "string", ["NA", "Total"]),
    }
    lines = [columns, *zip(*(written for written, _, _ in columns.values()), strict=True)]
    found = staged(things="\n".join(",".join(f'"{cell}"' for cell in line) for line in lines))
    for header, (_, type_, values) in columns.items():
        assert [row.get(f"{header.lower()}:{type_}") for row in found.rows["Thing"]] == values, header
    assert "Due: kept as text, since its dates can be read with the day or the month first" in found.report
    assert "Paid: kept as text, since it mixes $ and €" in found.report


def test_a_row_that_only_starts_with_total_is_kept(staged):
    assert len(staged(films="Title,Year,Score\nUp,2009,8\nHeat,1995,9\nTotal Recall,1990,\n").rows["Film"]) == 3


def test_a_leading_zero_outside_the_sample_survives(staged):
    found = staged(parts="Part,Bin\n" + "".join(f"p{n},{n % 50}\n" for n in range(20_000)) + "last,007\n")
    assert [row["bin:string"] for row in found.rows["Part"] if "last" in row.values()] == ["007"]


def test_joins_link_tables_and_managers_are_found(staged):
    found = staged(**STAFF)
    assert {name: len(rows) for name, rows in found.rows.items()} == {
        **{"Department": 2, "Project": 2, "Staff": 5},
        **{"HAS_DEPARTMENT": 5, "REPORTS_TO": 4, "STAFF_PROJECTS": 3},
    }
    assert "(Staff)-[STAFF_PROJECTS]->(Project)" in found.report
    assert "name (from Full Name)" in found.report
    assert sum(int(row["hours:long"]) for row in found.rows["STAFF_PROJECTS"]) == 12


def test_a_key_of_several_columns_is_joined_whole(staged):
    found = staged(
        orders="Order ID,Buyer\n1,Ada\n2,Bo\n",
        order_lines="Order ID,Line No,Price\n1,1,5\n1,2,6\n2,1,7\n",
        returns="Return ID,Order ID,Line No,Reason\n1,1,2,late\n2,2,1,torn\n",
    )
    assert "(Return)-[HAS_ORDER_LINE]->(OrderLine): 2, by Order ID, Line No" in found.report
    assert found.rows["HAS_ORDER_LINE"] == [{":START_ID": "5", ":END_ID": "1"}, {":START_ID": "6", ":END_ID": "2"}]
    assert len(found.rows["HAS_ORDER"]) == 3


def test_figures_by_year_are_joined_to_their_owner_and_not_to_each_other(staged):
    years = "Player ID,Year,{}\n1,2024,3\n1,2025,4\n2,2024,5\n"
    found = staged(players="Player ID,Name\n1,Ada\n2,Bo\n", goals=years.format("Shots"), wages=years.format("Pay"))
    assert {name: len(rows) for name, rows in found.rows.items() if name.isupper()} == {"HAS_PLAYER": 6}


def test_a_date_leads_to_a_calendar_and_stays_on_its_row(staged):
    found = staged(
        calendar="Day,Holiday\n2026-01-01,yes\n2026-01-02,no\n",
        shops="Shop ID,Name\n1,Quay\n",
        sales="Shop ID,Sold,Amount\n1,2026-01-02,5\n1,2026-01-02,6\n",
    )
    assert "->(Calendar): 2, by Sold" in found.report
    assert [row["sold:date"] for row in found.rows["Sale"]] == ["2026-01-02"] * 2


@pytest.mark.parametrize(
    ("tables", "made"),
    [
        ({"users": "uid,name\n1,A\n2,B\n", "posts": "pid,uid\n7,1\n8,1\n"}, "(Post)-[HAS_USER]->(User): 2"),
        (
            {"clients": "Client ID,Name\n1,A\n2,B\n", "bills": "Bill ID,Client ID\n1,1\n2,2\n3,3\n4,4\n"},
            "(Bill)-[HAS_CLIENT]->(Client): 2",
        ),
        (
            {
                "games": "Game ID,Venue\n11,A\n12,B\n13,C\n",
                "players": "Player ID,Name\n1,A\n2,B\n3,C\n",
                "game_players": "Game ID,White,Black\n11,1,2\n12,2,3\n13,3,1\n",
            },
            "(GamePlayer)-[HAS_BLACK]->(Player): 3",
        ),
    ],
    ids=["an initial for a name", "a table with only some of its rows", "ends that only the table's name gives"],
)
def test_joins_with_fewer_clues(staged, tables, made):
    assert made in staged(**tables).report


def test_a_count_that_names_a_table_is_no_join(staged):
    found = staged(projects=STAFF["projects"], teams="Team,Open Projects,Number of Projects\nA,1,2\nB,2,2\n")
    assert list(found.rows) == ["Project", "Team"]


def test_nothing_is_dropped_or_retyped_in_silence(staged):
    people = "Person ID,Country,Age\n" + "".join(f"{n},United Kingdom,30\n" for n in range(9)) + "8,UK,old\n20,UK,n/a\n"
    found = staged(people=people, pets="Pet ID,Person ID\n1,1\n2,2\n3,8\n4,99\n")
    for told in ('1 duplicate key ("8")', '1 cell read as empty ("n/a")', 'nothing in people ("99")', '("old")'):
        assert told in found.report
    assert 'merge: {"UK": "United Kingdom"}' in found.report
    assert (len(found.rows["Person"]), len(found.rows["HAS_PERSON"])) == (11, 3)
    assert '"ageAsWritten": "old"' in json.dumps(found.rows) and '"personIdAsWritten": "99"' in json.dumps(found.rows)


def test_a_merge_of_cases_is_advised_only_where_each_spelling_would_be_a_node(staged):
    found = staged(claims="Claim ID,Status,Customer\n1,Closed,Acme\n2,Closed,Acme\n3,CLOSED,ACME\n")
    assert 'merge: {"ACME": "Acme"}' in found.report and "CLOSED" not in found.report


def test_a_column_that_will_be_hidden_is_named(staged):
    found = staged(staff="Name,API Key,PIN,Link,Tokens\nAda,abc,1234,postgres://ada:pw@db/x,7\nBo,,4321,,8\n")
    assert re.findall(r"staff, (.+): looks like a secret", found.report) == ["API Key", "PIN", "Link"]
    assert "unhidden: [apiKey]" in found.report and found.rows["Staff"][0]["apiKey:string"] == "abc"


def test_a_link_with_a_loose_end_keeps_its_values(staged):
    found = staged(**STAFF | {"staff_projects": STAFF["staff_projects"] + "2,9,1\n2,99,4\n"})
    assert sum(int(row["hours:long"]) for row in found.rows["StaffProject"]) == 17


def test_a_flat_sheet_gives_nodes_for_what_it_repeats(staged):
    sheet = "Order ID,Customer ID,Customer Name,Product,Price\n1,C1,Ada,Pen,2\n1,C1,Ada,Ink,3\n2,C2,Bo,Pen,2\n"
    found = staged(orders=sheet)
    assert [row["name:string"] for row in found.rows["Customer"]] == ["Ada", "Bo"]
    assert [len(found.rows[label]) for label in ("OrderLine", "Order", "Product", "HAS_CUSTOMER")] == [3, 2, 2, 3]
    assert sum(int(row["price:long"]) for row in found.rows["OrderLine"]) == 7

    next_month = staged(mapping=found.mapping, february=sheet + "3,C2,Bob,Pen,2\n")
    assert 'at odds with an earlier row about the same thing ("Bob")' in next_month.report


def test_monthly_files_are_one_table(staged):
    found = staged(orders_jan=ORDERS, orders_feb=ORDERS.replace("\n", "\n1")[:-1])
    assert len(found.rows["Order"]) == 6
    assert {row["source:string"] for row in found.rows["Order"]} == {"orders_jan", "orders_feb"}


def test_a_mapping_reads_back_and_names_what_has_changed(staged):
    first = staged(**STAFF)
    assert staged(mapping=first.mapping, **STAFF).rows == first.rows

    edited = first.mapping.replace("name: {property: name, kind: text}", "name: {property: name, merge: {Legal: NO}}")
    more = {"projects": "ID,Title,Size,Cost\n1,Moon,1,5\n2,Mars,2,6\n", "desks": "Desk ID,Staff No\n1,7\n"}
    later = staged(mapping=edited, **STAFF | more)
    assert [row["name:string"] for row in later.rows["Department"]] == ["Sales", "NO"]
    assert '"Cost" is not in the mapping' in later.report and len(later.rows["HAS_STAFF"]) == 1

    with pytest.raises(UsageError, match='projects no longer has the column "size" .is it now "team size"'):
        staged(mapping=first.mapping, **STAFF | {"projects": STAFF["projects"].replace("size", "team size")})
    with pytest.raises(UsageError, match='projects, size: the mapping says "number"'):
        staged(mapping=first.mapping, **STAFF | {"projects": "id,title,size\n1,Moon,big\n2,Mars,small\n"})


def test_next_months_dates_in_another_order_are_not_swapped(staged):
    mapping = staged(visits="Guest,Day\nAda,13/01/2026\n").mapping
    with pytest.raises(UsageError, match="Day: .*02/13/2026"):
        staged(mapping=mapping, visits="Guest,Day\nAda,02/01/2026\nBo,02/03/2026\nCy,02/13/2026\n")


@pytest.mark.parametrize(
    ("content", "told"),
    [
        ("tables: [", "not YAML"),
        ("version: 2\ntables: {}", "version 2"),
        ("tables: {a: {lable: A}}", "a > lable"),
        ("tables: {a: {label: 'A=B'}}", "cannot be a name"),
        ("tables: {a: {label: A, columns: {x: {kind: colour}}}}", "x > kind"),
        ("tables: {a: {label: A, columns: {x: {}}, joins: [{columns: x, to: b, key: y, type: R}]}}", 'joins "b"'),
    ],
)
def test_a_mistake_in_a_mapping_is_named(tmp_path, content, told):
    (tmp_path / "mapping.yaml").write_text(content)
    with pytest.raises(UsageError, match=told):
        Mapping.read(tmp_path / "mapping.yaml")


def test_sqlite_keys_are_taken_as_declared(staged, tmp_path):
    with closing(sqlite3.connect(tmp_path / "league.data")) as database:
        database.executescript(
            """CREATE TABLE "side's" (land, n, PRIMARY KEY (land, n));
            CREATE TABLE game (id INTEGER PRIMARY KEY, a, b, note, FOREIGN KEY (A, b) REFERENCES "SIDE'S");
            INSERT INTO "side's" VALUES ('x', 1), ('x', 2);
            INSERT INTO game VALUES (1, 'x', 2, 'two\nlines'), (2, NULL, NULL, '')"""
        )
    found = staged(tmp_path / "league.data")
    assert found.rows["HAS_SIDE_S"] == [{":START_ID": "0", ":END_ID": "3"}]
    assert found.rows["Game"][0]["note:string"] == "two\nlines"


def test_parquet(staged, tmp_path):
    values = "1 AS id, '007' AS agent, 1.50::DECIMAL(5, 2) AS fee, ['a', 'b'] AS tags, DATE '2026-01-02' AS day"
    duckdb.execute(f"COPY (SELECT {values}) TO {text(tmp_path / 'calls.parquet')}")
    assert list(staged(tmp_path / "calls.parquet").rows["Call"][0].items())[1:] == [
        *{"id:long": "1", "agent:string": "007", "fee:double": "1.5"}.items(),
        *{"tags:string[]": "a\x1fb", "day:date": "2026-01-02"}.items(),
    ]


def test_a_workbook_and_its_limits(staged, tmp_path, monkeypatch):
    book, path = openpyxl.Workbook(), tmp_path / "visits.xlsx"
    for row in (["Visits"], [], ["Day", "Guests"], *([datetime.date(2026, 1, day), day] for day in range(1, 6))):
        book.active.append([None, *row])
    book.active["C8"] = "#DIV/0!"
    book.create_sheet("Read me").append(["Made by hand"])
    book.save(path)
    found = staged(path)
    assert found.rows["Visit"][0] == {":ID": "0", "day:date": "2026-01-01", "guests:long": "1"}
    assert "#DIV/0!" in found.report and "Read me: left out" in found.report

    book.active["XFD1048576"] = "stray"
    book.save(path)
    with pytest.raises(UsageError, match="stray cell"):
        staged(path)
    monkeypatch.setattr(sources, "MAX_UNPACKED_WORKBOOK", 1_000_000)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", " " * 1_000_000)
    with pytest.raises(UsageError, match="unpacks to over"):
        staged(path)
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(UsageError, match="Cannot read"):
        staged(path)


def test_a_currency_is_found_in_the_cells_the_header_or_a_workbooks_format(staged, tmp_path):
    def units(made):
        (tmp_path / "made.yaml").write_text(made.mapping, encoding="utf-8")
        return Mapping.read(tmp_path / "made.yaml").units()

    text = "id,Fee,Cost (€),Sales £000,Rate,Size\n1,£5.00,2,7,5%,1\n2,£6.50,3,8,6%,2\n"
    assert units(staged(jobs=text)) == {("Job", "fee"): "£", ("Job", "cost"): "€", ("Job", "rate"): "%"}

    book = openpyxl.Workbook()
    formats = {
        "Fee": ['"£"#,##0.00'] * 2,
        "Cost": ["#,##0\\ [$€-407]"] * 2,
        "Mixed": ['"$"0', '"£"0'],
        "Size": ["0"] * 2,
    }
    for column, (header, shown) in enumerate(formats.items(), 3):
        book.active.cell(2, column, header)
        for row, number_format in enumerate(shown, 3):
            book.active.cell(row, column, row + 0.5).number_format = number_format
    book.save(tmp_path / "jobs.xlsx")
    assert units(staged(tmp_path / "jobs.xlsx")) == {("Job", "fee"): "£", ("Job", "cost"): "€"}


def test_a_model_sees_headers_alone_and_only_sound_names_are_taken(staged):
    reply = {"labels": {"Staff": "Employee", "Project": "Department"}, "types": {"1": "WORKS_IN", "2": "a`]->()"}}
    model = ScriptedModel([json.dumps(reply)])
    found = staged(model=model, **STAFF)
    assert {"Employee", "Project", "WORKS_IN", "REPORTS_TO"} < found.rows.keys()
    sent = str(model.requests)
    assert "Full Name" in sent and not any(cell in sent for cell in ("Ada", "Sales", "D1", "Moon"))
    assert "not the model's" in staged(model=model, **STAFF).report


def test_look_alike_spellings():
    counts = {"United States": 5, "US": 9, "USA": 2, "London": 40, "Lodnon": 1, "A+": 3, "A-": 3, "Q1": 2, "Q2": 30}
    assert spellings.look_alikes(counts) == {"US": "United States", "USA": "United States", "Lodnon": "London"}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    with closing(Workspace(tmp_path_factory.mktemp("cells"))) as workspace:
        yield lambda cell, **rule: workspace.row(f"SELECT {reader(ColumnRule(**rule), text(cell))}")[0]


@settings(max_examples=40)
@given(st.decimals(-(10**12), 10**12, places=2), st.sampled_from([",.", " .", "'.", ".,", " ,"]))
def test_an_amount_is_read_back_however_it_is_grouped(read, amount, marks):
    written = f"{amount:,}".translate(str.maketrans(",.", marks))
    assert float(read(f"{written} €", kind="money", unit="€", decimal=marks[1])) == float(amount)


@settings(max_examples=40)
@given(
    st.datetimes(datetime.datetime(1900, 1, 1), datetime.datetime(2100, 1, 1)),
    st.sampled_from(["%Y/%m/%d", "%d/%m/%Y", "%d.%m.%Y", "%m/%d/%Y", "%d %B %Y", "%b %d, %Y"]),
    st.sampled_from(["%H:%M:%S", "%I:%M:%S %p"]),
)
def test_a_moment_is_read_back_however_it_is_written(read, moment, day, clock):
    order = "month first" if day.startswith("%m") else "day first"
    assert read(moment.strftime(f"{day} {clock}"), kind="date", order=order) == moment.replace(microsecond=0)
