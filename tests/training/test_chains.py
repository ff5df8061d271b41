import ast
import json
import re
from pathlib import Path

import pytest

pytest.importorskip("lemminflect", reason="needs the dependency group 'training'")

from training.chains.lines import generate  # noqa: E402
from training.chains.schema import read_schemas  # noqa: E402
from training.notation import read_examples  # noqa: E402

CORPUS = Path(__file__).parents[2] / "training" / "corpus"
SCHEMAS = read_schemas(CORPUS)
LIBRARY = {
    "labels": {"Author": {"name": list("ABCDEFGHI")}},
    "edges": [["Author", "TAUGHT", "Author", {}]],
}
LIBRARY_WORDS = {
    "labels": {"Author": {"nouns": ["author"], "show": ["name"], "person": True}},
    "links": {"Author>TAUGHT>Author": {"verbs": ["teach"], "start": ["teacher"], "end": ["pupil"]}},
}


@pytest.fixture
def library(tmp_path):
    (tmp_path / "library.json").write_text(json.dumps(LIBRARY))
    (tmp_path / "library.vocabulary.json").write_text(json.dumps(LIBRARY_WORDS))
    return read_schemas(tmp_path)[0]


def test_the_same_graph_gives_the_same_lines(library):
    lines = generate(library, [library], 60)
    assert len(lines) == 60
    assert lines == generate(library, [library], 60)


@pytest.mark.parametrize("schema", SCHEMAS[::6], ids=lambda schema: schema.name)
def test_every_line_is_a_plan_on_stored_edges(schema):
    edges = {tuple(edge[:3]) for edge in json.loads((CORPUS / f"{schema.name}.json").read_text("utf-8"))["edges"]}
    lines = generate(schema, SCHEMAS, 120)
    assert len(list(read_examples(lines))) == 120
    for line in lines:
        question, steps, *fields = (field.strip() for field in line.split("||"))
        assert not re.search("[«¦»{}]", question)
        if steps == "DECLINE":
            continue
        labels = {}
        for step in re.split(r" (?=\w:)", steps):
            *via, label = re.split("([<>~])", step[2:])
            labels[step[0]] = label
            if via:
                origin, way, type_name, _ = via
                edge = (labels[origin], type_name, label)
                assert (edge[::-1] if way == "<" else edge) in edges
        for expression in filter(None, "; ".join(fields[:2]).split("; ")):
            names = {node.id for node in ast.walk(ast.parse(expression)) if isinstance(node, ast.Name)}
            assert {name[0] for name in names if len(name) <= 2} <= set(labels)


def test_the_words_and_the_plan_go_the_same_way(library):
    ways = set()
    for line in generate(library, [library], 600):
        one_hop = re.fullmatch(r"([^+].*) \|\| a:Author u:a([<>])\S+ \|\| a\.name == '\w' \|\| u \|\|", line)
        if one_hop and re.search(r"'s pupil|pupils? of", one_hop[1]):
            ways.add(("pupils", one_hop[2]))
        elif one_hop and re.search("'s teacher|teachers? of", one_hop[1]):
            ways.add(("teachers", one_hop[2]))
    assert ways == {("pupils", ">"), ("teachers", "<")}
