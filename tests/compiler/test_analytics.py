"""Seeded Plans with rates, windows, `each`, paths and networks give the rows that a naive interpreter gives."""

import os
import re
from dataclasses import replace
from random import Random

import pytest

from qa_agent.compiler import compile_plan
from qa_agent.execution.cheapest import with_cheapest_links
from qa_agent.execution.networks import with_network_values
from qa_agent.graph.values import plain
from qa_agent.plan import Plan, check
from qa_agent.plan.notation import read_stages
from tests.compiler.analytic_interpreter import Analysis
from tests.compiler.interpreter import Data, Meaning, folded
from tests.plan_world import rounded

SALES = "s:Shop v:s<SOLD_AT<Sale"
# In a form, each <word> is replaced by one of its choices.
CHOICES = {
    "where": ["", "v.amount > 7", "v.title == 'tea'", "v.day >= '2025'", "s.status == 'open'"],
    "test": ["v.amount >= 10", "v.title == 'Cake'", "v.day == '2025-02'", "v.amount < 9 or v.title == 'Tea'"],
    "key": ["s", "s.status", "band(v.amount, 8, 20)", "v.amount // 10", "left(v.title, 1)", "v.amount % 3"],
    "total": ["count(v)", "sum(v.amount)", "sum(v.amount, where=v.title == 'Tea')"],
    "figure": ["<total>", "avg(v.amount)", "max(v.amount)", "stdev(v.amount)", "percentile(v.amount, 30)"],
    "period": ["y = year(v.day)", "y = year(v.day); p = quarter(v.day)", "y = year(v.day); p = month(v.day)"],
    "number": [
        "v.amount ** 2",
        "log10(v.amount - 5)",
        "max(v.amount, 12)",
        "min(20, v.amount)",
        "months(v.day, v.day + 45)",
    ],
    "sign": ["", "-"],
    "ordered": ["running(x, <own>)", "change(x, <own>)", "previous(x, <own>)", "peak(x, <own>)", "moving(x, 2, <own>)"],
    "own": ["<sign>(v.amount // 10), s"],
    "cheap": ["", "; along(b, b_.paved)", "; along(b, b.status == 'open')"],
    "groups": ["a:Shop <roads> || b_.km < 7", "a:Person b:a~KNOWS|MANAGES~Person || ", "a:Sale b:a>SOLD_AT>Shop || "],
    "within": ["", "k = s; ", "k = s.status; "],
    "sequence": ["change(x)", "growth(x)", "previous(x)", "next(x)", "moving(x, 2)", "peak(x)"],
    "film": ["", "f.year > 1990", "f.budget < 25"],
    "genre": ["g.name == 'Drama'", "g.name != 'Drama'", "g.name == 'Comedy' or f.budget > 15"],
    "outer": ["avg", "median", "max", "sum"],
    "roads": ["b:a>ROAD>Shop", "b:a<ROAD<Shop", "b:a~ROAD~Shop"],
    "depth": ["*", "*2", "*3"],
    "earlier": [
        f"{SALES} || v.amount > <least> || s = s; n = count(v); m = sum(v.amount)",
        f"{SALES} || v.amount > <least> || s = s; t = v.amount // 20; n = max(v.amount); m = avg(v.amount)",
        "s:Shop v:s<SOLD_AT<Sale? || || s = s; n = count(v); m = min(v.amount)",
    ],
    "least": ["0", "7", "15"],
    "whole": ["<outer>(n)", "<outer>(m)", "min(m)", "stdev(n)", "percentile(m, 30)", "sum(m) / sum(n)"],
    "start": ["a.name == 'Bo'", "a.name == 'Ann Lee'", "a.born < 1975"],
    "connection": ["b:a**Person", "b:a**Film", "b:a*KNOWS|MANAGES*Person", "b:a*ACTED_IN|IN_GENRE*Genre"],
    "limit": ["", "*2", "*3"],
    "left": ["p:Person", "d:Film p:d<ACTED_IN<Person", "d:Film p:d<DIRECTED<Person"],
    "equal": ["q.born == p.born", "q.born - 10 == p.born", "p.born == q.born * 1.0", "q.name == p.name"],
    "right": ["", "; q.born > 1965", "; q.name == 'Zed'", "; q != p"],
    "year": ["1965", "1985", "2000"],
    "network": ["a:Shop <roads> || ", "a:Shop <roads> || b_.km < 10", "a:Person b:a~KNOWS|MANAGES~Person || "],
}
FORMS = [
    f"{SALES} || <where> || k = <key>; x = <figure>; y = <figure>",
    f"{SALES} || <where> || k = <key>; x = percent(v, <test>); y = percent(v.amount, <test>)",
    "f:Film g:f>IN_GENRE>Genre || <film> || x = percent(f, <genre>); y = percent(f.budget, <genre>)",
    "f:Film || <film> || x = corr(f.budget, f.year)",
    f"{SALES} || <where> || k = <key>; x = <total>; y = share(x); z = rank(x)",
    f"{SALES} || <where>; rank(x, s) <= 2 || k = s; j = v.amount // 10; x = <total>; y = share(x, s)",
    f"{SALES} || v.amount > 5 || <within><period>; x = <figure>; w = <sequence>",
    f"{SALES} || v.amount < 50 || <within><period>; x = <total>; w = running(x)",
    f"{SALES} || v.day >= '2025-01'; v.day <= '2025-02' || <within>x = versus(<figure>, v.day, '2025-01', '2025-02')",
    f"{SALES} || v.amount > 5 || x = <outer>(each(s, <figure>))",
    f"{SALES} || v.amount > 5 || k = <key>; x = <outer>(each(s, <total>)); y = count(v)",
    f"{SALES} || <where>; each(s, count(v)) >= 2 || x = count(s); y = <figure>",
    f"{SALES} || <where>; v.amount > overall(avg(v.amount)) || k = s; x = count(v) / overall(count(v))",
    "p:Person f:p>ACTED_IN>Film || f.year == 2004; f.budget < 25; every(f) || k = p; x = count(f)",
    "p:Person f:p>ACTED_IN>Film g:f>IN_GENRE>Genre || <film>; only(f, <genre>) || k = p; x = count(f)",
    "f:Film || <film> || k = item(f.tags); x = sum(f.budget); y = count(f)",
    "x:Shop|Genre || x.name != 'Drama' || k = label(x); n = count(x)",
    "a:Shop b:Shop || a.name == 'North'; same(b.status, a.status) || k = b; x = floor(distance(b.site, a.site) / 100)",
    "p:Person || p.born > 1965 || k = lower(part(coalesce(p.city, 'no city'), ' ', 1)); x = ceil(avg(p.born))",
    "a:Shop <roads><depth> || along(b, b_.km < 7) || k = a; x = count(b)",
    "a:Shop <roads><depth> || along(b, b.status == 'open') || k = a; x = count(b)",
    "a:Shop <roads><depth> || a.name == 'North' || k = b; x = min(cost(b, b_.km))",
    "a:Shop <roads><depth> || b == a || x = count(a)",
    "a:Shop b:a>ROAD>Shop*0..2 v:b<SOLD_AT<Sale || v.amount > 7 || k = a; x = <total>",
    "<network> || k = a; x = betweenness(a, b); y = triangles(a, b); z = closeness(a, b)",
    "<network> || k = a; x = pagerank(a, b); y = component(a, b)",
    "<groups> || k = community(a, b); x = count(a)",
    f"{SALES} || v.amount > 5 || <within>p = week(v.day); x = <figure>; w = <sequence>",
    f"{SALES} || v.amount > 5 || <within><period>; x = <total> > 9; w = streak(x)",
    f"{SALES} || v.amount > 5; count(v) == 0 || <within><period>; x = count(v)",
    f"{SALES} || <where> || k = s; j = v.amount // 10; x = <total>; w = <ordered>",
    f"{SALES} || <where> || k = s; j = v.amount // 10; x = <total>; w = running(x) || <sign>j per k",
    f"{SALES} || <where> || k = s; j = v.amount // 10; x = <total>; y = share(x); z = rank(x) || -x top 1 per k",
    f"{SALES} || <where> || k = s; j = v.title; x = count(v) / each(s, count(v))",
    f"{SALES} || <where> || k = s.status; x = count(s, v.title); y = avg(<number>)",
    f"{SALES} || <where> || k = upper(replace(v.title, 'ea', 'oe')) + '!'; x = count(v)",
    "a:Shop <roads>* || a.name != 'West'<cheap> || k = a; j = b; x = min(cost(b, b_.km))",
    "a:Shop <roads>* || b.name == 'East'<cheap> || k = a; j = hops(b); x = cost(b, b_.km) || x top 1 per k",
    "<earlier>\nthen || || k = s; j = n; y = m / overall(<whole>)",
    "<earlier>\nthen || m >= overall(<whole>) || j = count(s); y = sum(n)",
    "<earlier>\nthen || n > 1 || k = s.status; y = sum(m) - overall(<whole>)",
    "<earlier>\nthen b:s>ROAD>Shop || m < overall(<whole>) || k = b; y = sum(n) / overall(sum(n))",
    "a:Person <connection><limit> || <start> || k = b; x = min(hops(b))",
    "a:Person <connection><limit> || <start> || k = hops(b); x = count(b)",
    "a:Person <connection> || <start>; hops(b) >= 2 || k = a; j = b; x = hops(b)",
    "<left> q:Person || <equal><right> || k = p; x = count(q); y = sum(q.born)",
    "<left> q:Person? || <equal><right> || k = p; x = count(q); y = sum(q.born)",
    "<left> q:Person f:q>ACTED_IN>Film || <equal><right>; not has(q) || k = p; x = count(p)",
    "<left> q:Person || <equal><right>; has(q) or p.born > 1985 || k = p; x = count(p)",
    "<left> q:Person || q.born > <year> || k = p; x = count(q, where=<equal>); y = count(p)",
    f"{SALES} r:s>ROAD>Shop? u:r<SOLD_AT<Sale? || u.amount > 9 || k = s; x = <total>; j = count(r); y = count(u)",
    f"{SALES} || v.amount > 5 || <within>p = week(v.day); x = <total>; w = running(x)",
    f"{SALES} || v.amount > <least> || <within><period>; x = <total>; j = <figure>",
]
OF_TWO = {"max": "greatest", "min": "least"}  # The interpreter keeps these apart from the aggregates.
SEEDS = range(2 * int(os.environ.get("QA_TEST_EXAMPLES", "1")))


def filled(form, random):
    def choose(found):
        return filled(random.choice(CHOICES[found[1]]), random)

    return re.sub(r"<([a-z]+)>", choose, form)


def with_columns_written_out(line):
    """The interpreter does not know columns by name."""
    figure = re.search(r"\bx = (.*?)(;|$)", line)
    return re.sub(r"(?<=\()x(?=[,)])", figure[1], line) if figure else line


@pytest.fixture(scope="module")
def data(world):
    return Data(world.graph)


@pytest.fixture(scope="module")
def catalogs(world):
    """In the second, a sale's day is converted when it is read, as if some days were stored as text."""
    labels = world.catalog.labels
    day = replace(labels["Sale"].properties["day"], stored=labels["Event"].properties["both"].stored)
    sale = replace(labels["Sale"], properties=labels["Sale"].properties | {"day": day})
    return world.catalog, replace(world.catalog, labels=labels | {"Sale": sale})


def meaning_of(text, data):
    text = re.sub(r"max(?=\(v.amount, 12)|min(?=\(20)", lambda found: OF_TWO[found[0]], text)
    *earlier, last = read_stages(text.splitlines())
    rows = [{}]
    for stage in earlier:
        rows = Meaning(stage, {}, data, rows, last=False).rows()
    return rounded(plain(Analysis(last, {}, data, rows).rows()))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("number", range(len(FORMS)))
def test_a_plan_gives_the_rows_that_it_means(world, catalogs, data, number, seed):
    line = with_columns_written_out(filled(FORMS[number], Random(f"{number} {seed}")))
    plan = with_network_values(check(Plan(read_stages(line.splitlines())), catalogs[seed % 2]), world.graph)
    query = compile_plan(with_cheapest_links(plan, world.graph))
    assert ("cheapest" in query.parameters) == ("* ||" in line and "cost(" in line)
    rows = [list(map(folded, row)) for row in world.rows(query.cypher, query.parameters)]
    expected = meaning_of(line, data)
    if "community(" in line:  # Communities of one size may be numbered in either order.
        rows, expected = ([row[1:] for row in table] for table in (rows, expected))
    assert sorted(rows, key=repr) == sorted(expected, key=repr), line
