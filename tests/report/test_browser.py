import pytest
from playwright.sync_api import sync_playwright

import marketmodel as mm
from tests.helpers import ROOT, make_prices, program


@pytest.fixture(scope="module")
def browser():
    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=["--disable-background-networking"]
        )


@pytest.fixture
def visit(browser):
    context, problems = browser.new_context(offline=True), []

    def open_page(outcome, width=1200):
        page, address = context.new_page(), (outcome.folder / "report.html").resolve().as_uri()
        page.on("pageerror", problems.append)
        page.on("request", lambda request: request.url == address or problems.append(request.url))
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(address)
        return page

    yield open_page
    context.close()
    assert problems == []


def first_cells(page):
    return page.locator("#overview tbody td:first-child").all_inner_texts()


def test_the_example_sorts_and_prints(visit):
    outcome = mm.run(ROOT / "configs/example.toml")
    page = visit(outcome)
    for heading, column in (("Beta", "beta"), ("Alpha a year", "alpha")):
        page.get_by_role("button", name=heading).first.click()
        assert first_cells(page) == outcome.table.sort_values(column).index.tolist()
    assert page.locator("#stock-1 svg:visible").count() == 4
    assert page.pdf().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("job", "name"), [(mm.run, "peer-valuation"), (mm.regress, "teaching/bonus")]
)
def test_nothing_overflows_a_phone(visit, job, name):
    page = visit(job(ROOT / f"configs/{name}.toml"), 360)
    page.click("#unfold")
    assert page.locator("details:not([open])").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_market_can_be_searched_beyond_its_first_page(visit, config):
    names = [*(f"S{n}" for n in range(400)), "</script><img src=x>"]
    outcome = mm.run(
        config(make_prices(stocks=names), report={"formats": ["html"]}), detail=["S399"]
    )
    page = visit(outcome)
    assert len(first_cells(page)) == 100
    page.locator("#overview input").fill("img")
    assert first_cells(page) == names[-1:]
    page.locator("#overview input").fill("s399")
    page.locator("#overview tbody a").click()
    assert page.locator(":target h2").inner_text() == "S399"
    assert page.get_by_label("The security market line").is_visible()
