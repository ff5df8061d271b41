"""Word of slow work, kept for the toolbar and the spinner, where printing it would break into the prompt."""

import io


class Status(io.TextIOBase):
    """Stands in for standard error. A line that ends in "..." is passing news; the others wait to be printed."""

    def __init__(self) -> None:
        self.now = ""
        self._held: list[str] = []

    def write(self, text: str) -> int:
        for line in filter(None, text.splitlines()):
            if line.endswith("..."):
                self.now = line
            else:
                self._held.append(line)
        return len(text)

    def take(self) -> list[str]:
        held, self._held, self.now = self._held, [], ""
        return held
