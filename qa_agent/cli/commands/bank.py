"""Show the one-hop question/answer pairs, or the vocabulary.

qa-agent bank
qa-agent bank --vocabulary > vocabulary.yaml
"""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from qa_agent.assistant import Assistant
from qa_agent.bank.pairs import answered_pairs
from qa_agent.cli.options import add_graph_options, add_model_options, settings_from
from qa_agent.cli.render import add_format_option, print_table
from qa_agent.vocabulary.definitions import as_yaml
from qa_agent.vocabulary.model import VERSION


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--vocabulary", action="store_true", help="print the vocabulary, as `index --vocabulary` reads it"
    )
    add_format_option(parser, ("table", "json"))
    add_graph_options(parser)
    add_model_options(parser)


def run(args: Namespace) -> int:
    with Assistant(settings_from(args)) as assistant:
        graph_index = assistant.graph_index
        if args.vocabulary:
            data = {"version": VERSION} | {
                name: part for name, part in graph_index.vocabulary.items() if name != "covered"
            }
            print(json.dumps(data) if args.format == "json" else as_yaml(data).rstrip())
            return 0
        pairs = answered_pairs(assistant.graph, graph_index.catalog, graph_index.vocabulary)
    if args.format == "json":
        print(json.dumps({"pairs": [asdict(pair) for pair in pairs], "approved": graph_index.approved}))
        return 0
    rows = [[pair.via, pair.about(pair.subject), ", ".join(pair.answer)[:80]] for pair in pairs]
    rows += [[f"kept: {name}", entry["question"], ""] for name, entry in graph_index.approved.items()]
    print_table(["hop", "question", "sample answer"], rows)
    return 0
