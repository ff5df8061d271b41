"""Learn the graph's schema and names, and write the bank. With a model named, learn its vocabulary too.

qa-agent index --model MODEL
qa-agent index --show-prompt > request.txt     then paste that into any chat, save the reply, and:
qa-agent index --vocabulary reply.txt
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from qa_agent import progress
from qa_agent.assistant import Assistant
from qa_agent.cli.commands.ask import print_messages
from qa_agent.cli.options import add_graph_options, add_model_options, settings_from
from qa_agent.errors import QaError
from qa_agent.text import printable
from qa_agent.vocabulary.generate import chunks

SHOWN_FAULTS = 5


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--vocabulary", type=Path, metavar="FILE", help="bring in a vocabulary, as YAML or JSON")
    parser.add_argument(
        "--show-prompt", action="store_true", help="print the requests for vocabulary, and send nothing"
    )
    add_graph_options(parser)
    add_model_options(parser)


def run(args: Namespace) -> int:
    with Assistant(settings_from(args)) as assistant:
        if args.show_prompt:
            known = assistant.graph_index
            wanted = chunks(known.visible, assistant.indexer.learnt(), not assistant.settings.no_values)
            for chunk in wanted:
                print_messages(chunk.messages)
            progress.tell(
                f"{len(wanted)} request(s). Each needs its own reply." if wanted else "No vocabulary is missing."
            )
            return 0
        report = assistant.index(args.vocabulary)
    for fault in report.dropped[:SHOWN_FAULTS]:
        progress.tell(f"Left out: {fault}")
    if len(report.dropped) > SHOWN_FAULTS:
        progress.tell(f"And {len(report.dropped) - SHOWN_FAULTS} more entries that do not fit the graph.")
    counts = f"{report.labels} labels, {report.edges} edges, {report.pairs} pairs, {report.entries} vocabulary entries"
    print(printable(f"Indexed {assistant.graph.name}: {counts}."))
    if report.failures:
        missing = f"{len(report.failures)} of {report.calls} pieces of vocabulary did not come"
        raise QaError(f"{missing}: {report.failures[0]} The rest is kept, and `index` asks again for only those.")
    return 0
