import re
import shutil
import subprocess
from itertools import combinations
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qa_agent.cli.main import main
from qa_agent.desk.layout import layout
from qa_agent.desk.pictures import html, mermaid
from qa_agent.desk.subgraph import Link, Picture
from qa_agent.desk.svg import svg
from qa_agent.execution.nodes import Described

LIVELY = '<img src=x onerror=alert(1)>"]</script>'
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


def picture_of(text):
    nodes = {"a": Described(text, text, {text: text}), "b": Described("B", "Bo", {}), "c": Described("B", "Cy", {})}
    links = [Link("a", text, "b"), Link("b", "KNOWS", "a", "mutual"), Link("c", "SELF", "c")]
    return Picture(text, nodes, links, frozenset("a"), (text,), "Cut: some.")


@settings(max_examples=40)
@given(st.text() | st.sampled_from([LIVELY, "\x1b\x00\uffff", "a\n%%{init}%%"]))
def test_any_text_stays_text(text):
    tags = {element.tag.partition("}")[2] for element in ElementTree.fromstring(svg(picture_of(text))).iter()}
    assert tags == {"svg", "style", "rect", "marker", "path", "g", "text", "title"}
    lines = mermaid(picture_of(text)).splitlines()
    assert len(lines) == 9 and re.fullmatch(r'  n0\["[^"<>`]*<br>[^"<>`]*"\]', lines[1])


@settings(max_examples=15)
@given(st.integers(0, 24), st.data())
def test_boxes_never_overlap(count, data):
    ends = st.integers(0, max(count - 1, 0))
    links = data.draw(st.lists(st.tuples(ends, ends), max_size=2 * count))
    points = layout([(200, 42)] * count, links)
    assert len(points) == count
    assert all(abs(a[0] - b[0]) >= 200 or abs(a[1] - b[1]) >= 42 for a, b in combinations(points, 2))


def test_the_schema_is_drawn_as_mermaid(neo4j_jars, capsys):
    assert main(["draw", "--graph", "shop", "--no-bank"]) == 0
    text = capsys.readouterr().out
    number = {name: id_ for id_, name in re.findall(r'(n\d)\["(\w+)<br>', text)}
    assert len(number) == 5 and f'{number["Supplier"]} -->|"SUPPLIES"| {number["Product"]}' in text


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_the_page_works_in_a_browser(tmp_path):
    page = tmp_path / "page.html"
    page.write_text(html(picture_of(LIVELY)), encoding="utf-8")
    quiet = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--no-first-run"]
    offline = ["--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server", f"--user-data-dir={tmp_path}/profile"]
    shown = subprocess.run(
        [CHROMIUM, *quiet, *offline, "--dump-dom", f"{page.as_uri()}#n0"], capture_output=True, text=True, timeout=120
    ).stdout
    assert '<aside>&lt;img src=x onerror=alert(1)&gt;"]&lt;/script&gt;' in shown and "<img" not in shown
    assert re.findall(r'id="(n\d)" class="[^"]*faded', shown) == ["n2"]
