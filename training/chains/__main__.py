"""Writes OUT/NAME.txt, in the corpus's notation, for each graph of CORPUS that has a vocabulary."""

import argparse
from pathlib import Path

from training.chains.lines import generate
from training.chains.schema import read_schemas

parser = argparse.ArgumentParser(prog="python -m training.chains", description=__doc__)
parser.add_argument("corpus", type=Path, metavar="CORPUS")
parser.add_argument("out", type=Path, metavar="OUT")
parser.add_argument("--each", type=int, default=120, metavar="N", help="lines for each graph (default: 120)")
arguments = parser.parse_args()

schemas = read_schemas(arguments.corpus)
if not schemas:
    parser.error(f"{arguments.corpus} holds no NAME.vocabulary.json. Try training/corpus.")
if arguments.out.resolve() == arguments.corpus.resolve():
    parser.error("OUT must be another folder than CORPUS, whose questions would be overwritten.")
arguments.out.mkdir(parents=True, exist_ok=True)
for schema in schemas:
    lines = generate(schema, schemas, arguments.each)
    (arguments.out / f"{schema.name}.txt").write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
