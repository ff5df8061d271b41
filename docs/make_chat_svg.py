"""Runs a chat on the sample shop, and saves it as docs/chat.svg: ./run python docs/make_chat_svg.py"""

import re
import sys
from pathlib import Path

from rich.console import Console
from rich.text import Text

from qa_agent.assistant import Assistant
from qa_agent.cli.chat.session import Session

LINES = [
    "Who were the top 5 customers by revenue in Q3 2026?",
    "Who supplies the products that the fourth one ordered in Q3 2026?",
    "/why",
]

console = Console(record=True, force_terminal=True, width=104, height=60, markup=False, emoji=False, highlight=False)
with Assistant(graph="shop", no_bank=True) as assistant:
    session = Session(assistant, console, console)
    for line in LINES:
        console.print(Text.assemble(("> ", "bold cyan"), (line, "bold")))
        if session.handle(line) or not session.conversation.answers[-1].answered:
            sys.exit(f'"{line}" got no answer, so the picture was left as it was.')
drawing = console.export_svg(title="qa-agent chat --graph shop", unique_id="chat")
# rich would have the reader's browser fetch a font.
drawing = re.sub(r"@font-face \{.*?\}|<!--.*?-->", "", drawing, flags=re.DOTALL)
Path(__file__).with_name("chat.svg").write_text(drawing, encoding="utf-8")
