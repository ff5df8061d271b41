"""The shortcuts that a command takes to start quickly leave the SDK whole."""

import subprocess
import sys


def run(script):
    start = "import sys; from qa_agent.cli import startup; startup.hasten()\n"
    return subprocess.run([sys.executable, "-c", start + script], capture_output=True, text=True, check=True).stdout


def test_a_request_is_answered_without_the_sdks_classes_which_come_when_wanted():
    script = """
from benchmarks.speed_parts.mock import Mock
from qa_agent.models.openai_chat import OpenAIModel
mock = Mock()
mock.reply = "ready"
print(OpenAIModel("m", None, mock.url, 60).complete([{"role": "user", "content": "?"}]).text)
print("openai.types.responses" in sys.modules)
from openai.types import Batch
import openai
print(openai.types.Batch is Batch, hasattr(openai, "no_such_name"))
"""
    assert run(script).split() == ["ready", "False", "True", "False"]
