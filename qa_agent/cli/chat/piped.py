"""The chat off a terminal: each line is echoed and answered."""

import io
from typing import TextIO

from qa_agent.assistant import Assistant
from qa_agent.cli.chat.session import Session
from qa_agent.cli.render import new_console
from qa_agent.desk.cells import one_line
from qa_agent.errors import UsageError
from qa_agent.settings import Settings


def run_piped(settings: Settings, lines: TextIO | None) -> int:
    """Gives the status of the first failure. As with `ask --file`, a declined question is not one."""
    if isinstance(lines, io.TextIOWrapper):
        lines.reconfigure(encoding="utf-8-sig", errors="strict")
    status = 0
    with Assistant(settings) as assistant:
        assistant.runner()
        session = Session(assistant, new_console(), new_console(stderr=True))
        try:
            for line in filter(None, map(str.strip, lines or ())):
                print(f"> {one_line(line)}", flush=True)
                outcome = session.handle(line)
                status = status or outcome
                if session.finished:
                    break
        except UnicodeDecodeError:
            raise UsageError("The input is not UTF-8 text. Save it as UTF-8 and try again.") from None
    return status
