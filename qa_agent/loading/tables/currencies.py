"""The currency signs that a workbook shows. They are in its cells' formats, which calamine does not read."""

import html
import re
import warnings
import zipfile
from collections import defaultdict
from contextlib import closing
from pathlib import Path

from qa_agent.text import currency_sign_in

ROWS_READ = 1000
# [$€-407] is the euro as Germany writes it. The first dollar sign only marks the brackets, as in [$-409] before a date.
_LOCALE_MARK = re.compile(r"\[\$")


def shown_currencies(path: Path) -> dict[tuple[str, int], str]:
    """By sheet and column, from 0, for the columns whose first numbers all have the same sign."""
    if not _may_show_a_currency(path):
        return {}
    import openpyxl

    signs: dict[tuple[str, int], set[str]] = defaultdict(set)
    try:
        # openpyxl warns of each feature that it could not save again.
        with (
            warnings.catch_warnings(action="ignore"),
            closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as workbook,
        ):
            for sheet in workbook.worksheets:
                for row in sheet.iter_rows(max_row=ROWS_READ):
                    for place, cell in enumerate(row):
                        if type(cell.value) in (int, float):
                            signs[sheet.title, place].add(_sign_of(cell.number_format))
    except Exception:  # openpyxl is stricter than calamine, and fails in many ways. The numbers load without signs.
        return {}
    return {column: found.pop() for column, found in signs.items() if len(found) == 1}


def _may_show_a_currency(path: Path) -> bool:
    """Opening a large workbook a second time is slow, and a look at its formats spares most of them."""
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        styles = archive.read("xl/styles.xml").decode(errors="replace") if "xl/styles.xml" in archive.namelist() else ""
    return any(_sign_of(html.unescape(code)) for code in re.findall('formatCode="([^"]*)"', styles))


def _sign_of(number_format: str) -> str:
    return currency_sign_in(_LOCALE_MARK.sub("", number_format))
