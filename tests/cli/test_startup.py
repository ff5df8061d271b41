"""Only our own programs tune their process. A host that calls `main` finds its own as it left it."""

import subprocess
import sys

import pytest

HOST = """
import gc, sys
from qa_agent.cli.main import main
before = gc.get_threshold()
sys.argv = ["qa-agent", "server", "status"]
main({arguments})
import neo4j.vector, numpy
print(len(neo4j.vector.Vector(numpy.zeros(3, "f4"))), gc.get_threshold() == before, gc.get_freeze_count())
"""


@pytest.mark.parametrize("arguments", ["", "sys.argv[1:]"])
def test_a_host_that_calls_main_keeps_numpy_in_the_driver_and_its_garbage_collector(arguments):
    script = HOST.format(arguments=arguments)
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert output.splitlines()[-1] == "3 True 0"
