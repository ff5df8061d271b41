"""The package as a guest in another program."""

import json
import subprocess
import sys

HOST = """
import gc, json, locale, logging, os, random, signal, sys, warnings
import neo4j

def state():
    loggers = [logging.root, logging.getLogger("neo4j")]
    return repr([
        [(logger.level, logger.handlers) for logger in loggers], warnings.filters, dict(os.environ), os.getcwd(),
        gc.get_threshold(), gc.get_freeze_count(), signal.getsignal(signal.SIGINT), sys.getrecursionlimit(), sys.path,
        hash(random.getstate()), locale.setlocale(locale.LC_ALL), sys.stdout, sys.stderr, sys.excepthook,
        [name for name, module in sys.modules.items() if module is None],
    ])

# catch_warnings swaps the filters of every thread, and two threads that overlap can leave them swapped for good.
swaps = []
enter = warnings.catch_warnings.__enter__
warnings.catch_warnings.__enter__ = lambda self: swaps.append(sys._getframe(1).f_globals["__name__"]) or enter(self)

before = state()
from qa_agent import Assistant
with Assistant(no_bank=True) as assistant:
    rows = assistant.ask("How many books have over 200 pages?").rows
print(json.dumps([rows, before, state(), [name for name in swaps if name.startswith("qa_agent")]]))
"""


def test_importing_and_asking_change_no_global_state(command):
    done = subprocess.run([sys.executable, "-c", HOST], capture_output=True, text=True, check=True)
    rows, before, after, swaps = json.loads(done.stdout)
    assert (rows, after, swaps, done.stderr) == ([[4]], before, [], "")
