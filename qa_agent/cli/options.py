"""The flags that several commands share. Passwords and keys have none, since other users can read a command line."""

from argparse import ArgumentParser, Namespace

from qa_agent import progress
from qa_agent.settings import VARIABLES, Settings


def add_home_options(parser: ArgumentParser) -> None:
    parser.add_argument("--env-file", metavar="FILE", help="read settings from this file, such as Aura's credentials")
    parser.add_argument("--home", metavar="FOLDER", help="where managed graphs and indexes live (QA_AGENT_HOME)")


def add_graph_options(parser: ArgumentParser) -> None:
    add_home_options(parser)
    add = parser.add_argument_group("graph").add_argument
    add("--graph", metavar="NAME", help="a sample, or a graph that you loaded")
    add("--uri", help="your own Neo4j (NEO4J_URI); the password is read from NEO4J_PASSWORD")
    add("--username", metavar="NAME", help="its user (NEO4J_USERNAME)")
    add("--database", metavar="NAME", help="its database (NEO4J_DATABASE; default: the user's home database)")
    add(
        "--definitions",
        metavar="FILE",
        help="your vocabulary and hidden properties (default: the nearest qa-agent.yaml)",
    )
    add("--timeout", metavar="SECONDS", help="stop a query after this long (default: 30; 0 for never)")
    add("--limit", metavar="ROWS", help="the most rows in an answer (default: 10000)")


def add_model_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("model and bank").add_argument
    add("--model", metavar="NAME", help="the language model that plans (QA_AGENT_MODEL; default: none)")
    add("--no-values", action="store_true", default=None, help="send the model no stored values")
    add("--bank-uri", metavar="URI", help="keep the bank on your own Neo4j (QA_AGENT_BANK_URI)")
    add("--bank-username", metavar="NAME", help="its user; the password is read from QA_AGENT_BANK_PASSWORD")
    add("--bank-database", metavar="NAME", help="its database")
    add("--no-bank", action="store_true", default=None, help="keep only the bank's snapshot, and run no server for it")


def settings_from(args: Namespace) -> Settings:
    settings = Settings.load(args.env_file, **{name: getattr(args, name, None) for name in VARIABLES})
    if settings.is_sample and hasattr(args, "graph"):
        progress.tell(f'Using the sample graph "{settings.graph}". For your own, set NEO4J_URI or pass --graph NAME.')
    return settings
