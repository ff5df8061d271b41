"""Makes page.png, the manual's screenshot:  ./run python -m docs.make_page_png"""

from pathlib import Path

from PIL import Image

from benchmarks.page import served
from tests.browser import chromium

PICTURE = Path(__file__).with_name("page.png")

with served("shop") as (address, _), chromium(760, 560) as browser:
    page = browser.new_page()
    page.goto(address)
    page.wait_for_selector(".welcome")
    page.fill("#line", "How many products are there in each category?")
    page.keyboard.press("Enter")
    page.wait_for_function("() => document.querySelector('.chart')?.naturalWidth")
    page.screenshot(path=PICTURE)
Image.open(PICTURE).convert("RGB").quantize(128).save(PICTURE, optimize=True)
