"""An analyst's jobs, done on the page in headless Chromium."""

import gzip
from pathlib import Path

import openpyxl
import pytest
from playwright.sync_api import expect

from qa_agent.server import Managed
from tests.browser import CHROMIUM, chromium

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
expect.set_options(timeout=120_000)
HELP_DESK = Path(__file__).parents[1] / "loading/exports/helpdesk"
LIVELY = "<img src=x onerror=alert(1)></svg><b>{{7*7}}"


@pytest.fixture(scope="module")
def browser():
    with chromium() as context:
        yield context


@pytest.fixture
def page(browser, site):
    """No test passes if the page raised an error, opened a dialog or asked another server for anything."""
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    page.on("dialog", lambda dialog: (dialog.type == "confirm" or faults.append(dialog.message), dialog.accept()))
    page.on("request", lambda request: request.url.startswith((site.base, "blob:")) or faults.append(request.url))
    page.goto(site.address)
    expect(page.locator(".welcome")).to_be_visible()
    yield page
    page.close()
    assert faults == []


def ask(page, question=""):
    """Gives the answer's card. If the planner offers readings, Enter takes the first."""
    card = enter(page, question)
    return enter(page, "") if card.locator(".choices").count() else card


def enter(page, question):
    """By keyboard alone. Gives the new card."""
    cards = page.locator("article")
    place = cards.count()
    expect(page.locator("#line")).to_be_focused()
    page.keyboard.insert_text(question)
    page.keyboard.press("Enter")
    expect(cards).to_have_count(place + 1)
    expect(page.locator("#line")).to_have_value("")
    return cards.nth(place)


def press(parent, name):
    parent.get_by_role("button", name=name, exact=True).press("Enter")


def column(card, number):
    return card.locator(f"td:nth-child({number + 1})")


def download(page, parent, name):
    parent.locator(".menu summary").press("Enter")
    with page.expect_download() as started:
        press(parent.locator(".menu"), name)
    return started.value.path()


def is_drawn(image):
    expect(image).not_to_have_js_property("naturalWidth", 0)
    return True


def test_a_name_is_completed_and_a_node_is_gone_on_from(page):
    page.keyboard.insert_text("Who supplies products in Dai")
    expect(page.get_by_role("option", name="Dairy")).to_be_visible()
    page.keyboard.press("Tab")
    expect(page.locator("#line")).to_have_value("Who supplies products in Dairy")
    card = ask(page)
    expect(column(card, 1)).to_have_count(5)
    expect(card.locator(".link text")).to_have_count(12)
    assert set(card.locator(".link text").all_text_contents()) == {"is in", "supplies"}

    press(card, "Oliveto Sarnelli")
    expect(page.locator(".summary").last).to_have_text("Oliveto Sarnelli is a supplier, linked to 7 products.")
    page.locator("article").last.get_by_role("button", name="Anchovy Fillets").click()
    expect(page.locator("article h2").last).to_have_text("Tell me about Anchovy Fillets")

    press(card, "Why")
    expect(card.locator(".chain")).to_contain_text("Smoked Raclette")
    press(card, "Cypher")
    expect(card.locator("pre")).to_contain_text("'Dairy'")


def test_a_choice_is_picked_and_the_conversation_outlives_a_reload(page):
    choices = enter(page, "Tell me about Mistvale").locator(".choices button")
    choices.filter(has_text="Tea Gardens").click()
    expect(page.locator(".summary")).to_contain_text("Mistvale Tea Gardens is a supplier")
    page.reload()
    expect(page.locator("article")).to_have_count(2)
    expect(choices.first).to_be_disabled()
    press(page, "New")
    expect(page.locator("article")).to_have_count(0)


def test_a_review_is_charted_sorted_kept_and_downloaded(page, site, shop):
    card = ask(page, "How many orders are there per month?")
    assert is_drawn(card.get_by_role("img", name="A line chart"))
    card.get_by_label("Kind of chart").select_option("a bar chart")
    assert is_drawn(card.get_by_role("img", name="A bar chart"))

    query = "MATCH (o:Order) WITH o.orderDate.year AS y, o.orderDate.month AS m, count(*) AS n RETURN n ORDER BY n"
    counts = [str(count) for [count] in shop.read(query).rows]
    figures, heading = card.locator("td.number"), card.locator("th.number button")
    heading.press("Enter")
    expect(figures).to_have_text(counts[:15])
    press(card, "Next")
    expect(figures).to_have_text(counts[15:])
    heading.press("Enter")
    expect(figures).to_have_text(counts[::-1][:15])

    press(card, "Keep")
    page.keyboard.insert_text("monthly-orders")
    page.keyboard.press("Enter")
    expect(card).to_contain_text("Kept as monthly-orders")
    assert len(site.assistant.rerun("monthly-orders").rows) == 24

    statement = download(page, card, "Cypher file").read_text()
    assert len(shop.read(statement).rows) == 24
    page.locator("#line").focus()
    ask(page, "How many suppliers are there?")
    press(ask(page, "How many customers are there?"), "Leave out of the report")
    expect(page.locator(".left-out")).to_be_visible()
    report = download(page, page.locator("header"), "Report").read_text()
    assert "<h2>Monthly orders</h2>" in report and "suppliers is 12" in report and "customers" not in report
    with download(page, page.locator("header"), "Workbook").open("rb") as file:
        assert len(openpyxl.load_workbook(file).worksheets[0]._charts) == 1


def test_long_work_shows_progress_and_stops_on_the_server(page, site, eventually):
    page.keyboard.insert_text(f"/cypher {site.endless}")
    page.keyboard.press("Enter")
    expect(page.locator("#step")).to_have_text("Working...")
    assert eventually(site.runs_endless_query)
    press(page, "Stop")
    expect(page.locator("article")).to_contain_text("Stopped before it finished.")
    assert eventually(lambda: not site.runs_endless_query())
    expect(ask(page, "How many products are there?").locator("strong")).to_have_text("45")


def test_nothing_sticks_out_of_a_narrow_screen(page):
    page.set_viewport_size({"width": 360, "height": 640})
    for line in ("List the orders", "How many products are there in each category?", "/draw schema", "/help"):
        ask(page, line)
    assert page.evaluate("[...document.querySelectorAll('html, main')].map(part => part.scrollWidth)") == [360, 360]
    expect(page.get_by_role("button", name="Ask", exact=True)).to_be_in_viewport(ratio=1)


def test_the_help_desk_is_dropped_in_and_asked_about_and_its_text_stays_text(page, home):
    tables = {path.stem: gzip.decompress(path.read_bytes()).decode() for path in HELP_DESK.iterdir()}
    tables["teams.csv"] = tables["teams.csv"].replace("Escalations", LIVELY)
    tables["rates.csv"] = "Band,Hourly Rate\nDay,£38.00\nNight,£52.50\n"
    dropped = page.evaluate_handle(
        """tables => {
            const transfer = new DataTransfer();
            for (const [name, text] of Object.entries(tables)) transfer.items.add(new File([text], name));
            return transfer;
        }""",
        tables,
    )
    page.dispatch_event("main", "drop", {"dataTransfer": dropped})
    expect(page.locator("#review")).to_contain_text("4 Team nodes")
    expect(page.get_by_label("Name of the graph")).not_to_have_value("tables")
    page.get_by_label("Name of the graph").fill("dropped-desk")
    page.get_by_text("Edit the mapping", exact=True).click()
    mapping = page.get_by_label("Mapping", exact=True)
    expect(mapping).to_be_in_viewport(ratio=0.9)
    mapping.fill(mapping.input_value().replace("label: Product", "label: Service"))
    press(page, "Preview")
    expect(page.locator("#review")).to_contain_text("6 Service nodes")
    try:
        press(page, "Load")
        expect(page.locator("#step")).to_contain_text("Importing")
        expect(page.locator(".welcome")).to_contain_text("Loaded", timeout=600_000)  # Neo4j imports and starts.
        expect(page.get_by_label("Graph", exact=True)).to_have_value("dropped-desk")
        tickets = len(tables["tickets.csv"].strip().splitlines()) - 1
        expect(ask(page, "How many tickets are there?").locator("strong")).to_have_text(f"{tickets:,}")

        card = ask(page, "What is the average hourly rate?")
        expect(card.locator(".summary")).to_have_text("The average hourly rate is £45.25.")

        card = ask(page, "How many agents are there in each team?")
        assert is_drawn(card.locator(".chart"))
        expect(column(card, 1).filter(has_text=LIVELY)).to_have_count(1)
        press(card, "Network")
        press(card, LIVELY)
        expect(page.locator("article h2").last).to_have_text(f"Tell me about {LIVELY}")
        expect(page.locator("article").last.locator(".marked")).to_have_attribute("aria-label", LIVELY)
        expect(page.locator("main img:not(.chart)")).to_have_count(0)
    finally:
        Managed.named(home, "dropped-desk").stop(patience=0)
