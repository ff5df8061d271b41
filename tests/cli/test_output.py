import os
import subprocess
import sys

import pytest

PROGRAM = [sys.executable, "-c", "import sys; from qa_agent.cli.startup import qa_agent; sys.exit(qa_agent())"]


@pytest.mark.parametrize(
    ("arguments", "typed"),
    [
        (["cypher", "RETURN '東京' AS city"], ""),
        (["cypher", "RETURN '東京' AS city", "--format", "csv"], ""),
        (["chat"], "/cypher RETURN '東京' AS city"),
    ],
)
def test_piped_output_is_utf8_whatever_the_systems_code_page(command, arguments, typed):
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([*PROGRAM, *arguments], input=typed.encode(), capture_output=True, env=environment)
    assert done.returncode == 0 and "東京" in done.stdout.decode()
