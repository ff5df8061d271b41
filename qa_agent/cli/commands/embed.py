"""Learn a vector for each node and store it as `qa_embedding`, in place of any earlier one.

  qa-agent embed --types ACTED_IN,DIRECTED,IN_GENRE

If unsure, keep the default method. `qa-agent writes undo qa_embedding` removes the vectors.
"""

from argparse import ArgumentParser, Namespace

from qa_agent.assistant import Assistant
from qa_agent.cli.confirm import add_confirm_option, confirm_write
from qa_agent.cli.options import add_graph_options, settings_from
from qa_agent.cli.recipe_options import add_recipe_options, recipe_from
from qa_agent.embed.recipe import METHODS, Recipe
from qa_agent.graph.identity import EMBEDDING
from qa_agent.text import printable


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--method", choices=METHODS, default=METHODS[0], type=str.lower, help="default: %(default)s")
    parser.add_argument("--vector-index", action="store_true", help="also create a Neo4j vector index")
    add_confirm_option(parser)
    add_recipe_options(parser, Recipe())
    add_graph_options(parser)


def run(args: Namespace) -> int:
    recipe = recipe_from(args, args.method)
    with Assistant(settings_from(args)) as assistant:
        written = assistant.embedder.embed(
            recipe, args.vector_index, lambda nodes: confirm_write(args, assistant.graph, [EMBEDDING], nodes)
        )
    print(printable(str(written)))
    return 0
