import re
from itertools import combinations
from xml.etree import ElementTree

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from qa_agent.cli.main import main
from qa_agent.desk.layout import Line, layout
from qa_agent.desk.pictures import html, mermaid
from qa_agent.desk.subgraph import Link, Picture
from qa_agent.desk.svg import svg
from qa_agent.execution.nodes import Described
from tests.browser import CHROMIUM, chromium

LIVELY = '<img src=x onerror=alert(1)>"]</script>'


def picture_of(text):
    nodes = {"a": Described(text, text, {text: text}), "b": Described("B", "Bo", {}), "c": Described("B", "Cy", {})}
    links = [Link("a", text, "b"), Link("b", "KNOWS", "a", "mutual"), Link("c", "SELF", "c")]
    return Picture(text, nodes, links, frozenset("a"), (text,), "Cut: some.")


@settings(max_examples=12)
@given(st.text())
@example(LIVELY)
@example("\x1b\x00\uffff")
@example("a\n%%{init}%%")
def test_any_text_stays_text(text):
    tags = {element.tag.partition("}")[2] for element in ElementTree.fromstring(svg(picture_of(text))).iter()}
    assert tags == {"svg", "style", "rect", "polygon", "path", "g", "text", "title"}
    lines = mermaid(picture_of(text)).splitlines()
    assert len(lines) == 9 and re.fullmatch(r'  n0\["[^"<>`]*<br>[^"<>`]*"\]', lines[1])


def test_a_key_speaks_for_many_like_links_only_if_nothing_else_joins_those_labels():
    nodes = {"hub": Described("Actor", "Al", {})} | {str(at): Described("Movie", str(at), {}) for at in range(13)}
    links = [Link("hub", "acted in", str(at)) for at in range(13)]
    drawing = svg(Picture("", nodes, links))
    assert drawing.count("acted in") == 1 and "no words means: Actor acted in Movie." in drawing
    assert svg(Picture("", nodes, [*links, Link("hub", "directed", "0")])).count("acted in") == 13


def points_on(route):
    for at in range(0, len(route.points) - 1, 3):
        a, b, c, d = route.points[at : at + 4]
        for t in (step / 20 for step in range(21)):
            yield (1 - t) ** 3 * a + 3 * (1 - t) ** 2 * t * b + 3 * (1 - t) * t**2 * c + t**3 * d


@settings(max_examples=15)
@given(st.integers(1, 24), st.data())
def test_boxes_never_overlap_and_a_line_touches_only_its_own_two(count, data):
    ends = st.integers(0, count - 1)
    pairs = data.draw(st.lists(st.tuples(ends, ends), min_size=count, max_size=2 * count))
    placed = layout([(200, 42)] * count, [Line(start, end, (60, 14)) for start, end in pairs])

    def boxes_at(point, margin=0):
        gaps = [point - centre for centre in placed.centres]
        return {box for box, gap in enumerate(gaps) if abs(gap.real) < 100 + margin and abs(gap.imag) < 21 + margin}

    assert all(abs((a - b).real) >= 200 or abs((a - b).imag) >= 42 for a, b in combinations(placed.centres, 2))
    for (start, end), route in zip(pairs, placed.routes, strict=True):
        assert boxes_at(route.points[0], 3) == {start} and boxes_at(route.tip, 3) == {end}
        assert all(boxes_at(point) <= {start, end} for point in points_on(route))
        assert not boxes_at(route.label)


def test_the_schema_is_drawn_as_mermaid(neo4j_jars, capsys):
    assert main(["draw", "--graph", "shop", "--no-bank"]) == 0
    text = capsys.readouterr().out
    number = {name: id_ for id_, name in re.findall(r'(n\d)\["(\w+)<br>', text)}
    assert len(number) == 5 and f'{number["Supplier"]} -->|"SUPPLIES"| {number["Product"]}' in text


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_the_page_works_in_a_browser(tmp_path):
    page = tmp_path / "page.html"
    page.write_text(html(picture_of(LIVELY)), encoding="utf-8")
    with chromium() as browser:
        tab = browser.new_page()
        tab.goto(page.as_uri())
        tab.click("#n0")
        assert tab.text_content("aside:not(:empty)").startswith(LIVELY) and not tab.query_selector("img")
        assert [node.get_attribute("id") for node in tab.query_selector_all(".node.faded")] == ["n2"]
