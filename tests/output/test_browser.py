"""The market page as people use it, in Chromium and Firefox. The market is made up."""

import json
import re
import shlex

import numpy as np
import pytest

import marketmodel as mm
from marketmodel.cli import main
from tests.browsers import in_one_browser
from tests.helpers import ROOT, make_prices

ODD = "</script><img src=x>"
ROWS = "#stocks .opens > tbody > tr:not(.opened)"


def write_market(folder, names, **report):
    prices = make_prices(61, stocks=names)
    if "JUMP" in names:
        crash = prices["MKT"].pct_change().idxmin()
        prices.loc[crash:, "JUMP"] *= 0.58
        prices.iloc[:-6, names.index("YOUNG")] = np.nan
        prices.iloc[30, names.index("TYPO")] *= 100
    prices.to_csv(folder / "prices.csv")
    settings = "".join(f"{key} = {json.dumps(value)}\n" for key, value in report.items())
    (path := folder / "job.toml").write_text(
        f'[data]\nindex = "MKT"\nfiles = ["prices.csv"]\n[report]\nformats = ["html"]\n{settings}'
    )
    return path


@pytest.fixture(scope="module")
def market(tmp_path_factory):
    folder = tmp_path_factory.mktemp("market")
    names = [*(f"S{n}" for n in range(700)), ODD, "Société", "BRK-B", "JUMP", "YOUNG", "TYPO"]
    return mm.run(write_market(folder, names, detail=["S399"]), folder / "out")


def names(page):
    return page.texts(f"{ROWS} > td:first-child")


def focus(page):
    return page.value("document.activeElement.ariaLabel")


def test_more_rows_load_and_columns_sort_at_full_precision(visit, market):
    page, table = visit(market), market.table
    assert page.text("#stocks .count") == "100 of 706 shown"
    page.click("#stocks .more")
    assert (len(names(page)), focus(page)) == (600, "More on S100")
    page.click("#stocks .more")
    assert names(page) == table.index.tolist()
    assert page.texts("#stocks .more") == []
    for position, column, ascending in (
        (2, "beta", True),
        (2, "beta", False),
        (5, "alpha_p_robust", True),
    ):
        page.click(f"#stocks th:nth-child({position}) button")
        expected = table[column].sort_values(ascending=ascending, kind="stable")
        assert names(page) == expected.index.tolist()


def test_filters_and_search_find_any_stock_with_its_reason(visit, market):
    page, table = visit(market), market.table
    wanted = {
        "all": table.index.tolist(),
        "failed": ["TYPO"],
        "skipped": ["YOUNG"],
        "flagged": table.index[table["flags"] != ""].tolist(),
    }
    assert "JUMP" in wanted["flagged"]
    for status, stocks in wanted.items():
        page.click(button := f"#stocks .filter[data-status={status}]")
        assert str(len(stocks)) in page.text(button).split()
        assert names(page) == stocks[:100]
    for typed, name in (("young", "YOUNG"), ("Typo", "TYPO")):
        page.fill("#stocks input", typed)
        status, reason = table.loc[name, ["status", "reason"]]
        own, remark = page.texts(f"{ROWS} > td")
        assert own == name and f"{status.capitalize()}. {reason}".startswith(remark)
    searches = {
        "img": [ODD],
        "societe": ["Société"],
        "BRK.B": ["BRK-B"],
        " s69 ": ["S69", *(f"S69{n}" for n in range(10))],
        "S12, jump": ["S12", "JUMP"],
        "S1, 2": ["S1"],
        "s5 s7": ["S5", "S7"],
        "S31\tSome Company Inc\t1,234.5\t12\t0.31": ["S31"],
        "nobody": [],
    }
    for typed, expected in searches.items():
        page.of(
            "#stocks input", f"(e.value = {json.dumps(typed)}, e.dispatchEvent(new Event('input')))"
        )
        assert names(page) == expected
    assert page.text("#stocks .count") == "There is none for “nobody”."


@in_one_browser
def test_a_table_is_copied_whole_and_bare(visit, market):
    page = visit(market)
    page.value("""addEventListener('copy', ({clipboardData: data}) => {
        const set = data.setData.bind(data);
        data.setData = (kind, text) => set(kind, (window.copied ??= {})[kind] = text);
    })""")
    page.click("#stocks .copy")
    copied = page.value("copied")
    lines = [line.split("\t") for line in copied["text/plain"].splitlines()]
    assert [line[0] for line in lines] == ["Stock", *market.table.index]
    assert lines[1][1] == f"{market.table['beta'].iloc[0]:.2f}"
    assert set(re.findall(r"<(\w+)", copied["text/html"])) == {"table", "tbody", "tr", "th", "td"}


def test_a_term_opens_its_definition_and_a_dot_gives_its_name(visit, market):
    page = visit(market)
    page.click("#answer .term")
    assert page.text(".definition").startswith("beta: How far a stock moves")
    page.of("svg[data-points]", "e.scrollIntoView({block: 'center'})")
    x, y = page.of(
        "svg[data-points]",
        """(p => [p.x, p.y])(new DOMPoint(...JSON.parse(e.dataset.points).at(-1).slice(0, 2))
        .matrixTransform(e.getScreenCTM()))""",
    )
    page.press(round(x), round(y))
    assert page.text(".point-name") == market.table["beta"].idxmax()
    assert page.texts(".definition") == []


def test_a_row_opens_in_place_with_its_numbers_and_flags(visit, market):
    page, row = visit(market), market.table.loc["JUMP"]
    page.fill("#stocks input", "jump")
    page.click(f"{ROWS} > td:nth-child(2)")
    numbers = dict(zip(page.texts(".numbers dt"), page.texts(".numbers dd"), strict=True))
    assert focus(page) == "More on JUMP"
    alpha = (12 * row[name] for name in ("alpha", "alpha_low_robust", "alpha_high_robust"))
    assert numbers["Alpha a year"].replace("−", "-") == "{:+.1%} ({:+.1%} to {:+.1%})".format(
        *alpha
    )
    flag = market.result.flags["JUMP"][0].values
    assert flag["date"] in page.text(".opened .alert")
    assert f"a beta of {flag['beta_without']:.2f}" in page.text(".opened .alert")
    assert "prices.csv. Used: 60 months" in page.text(".opened")
    page.click(".opener")
    assert page.texts(".opened") == []


@in_one_browser
def test_a_fix_is_a_block_that_names_its_table_and_copies_without_it(visit, market):
    page = visit(market)
    page.click(".filter[data-status=failed]")
    page.click(".opener")
    page.click(".opened .fix")
    copied = page.value("getSelection().toString()").strip()
    assert re.fullmatch(r"(accept|ignore) = \{.*TYPO.*\}", copied)
    assert "Under [data]" in page.of(".opened .fix", "e.dataset.where")


def test_the_view_survives_back_and_reload(visit, market, tmp_path):
    page = visit(market)
    page.fill("#stocks input", "s39")
    page.click("#stocks th:nth-child(2) button")
    page.click(".opener")
    view = lambda: (names(page), page.of("#stocks input", "e.value"), page.texts(".opened"))  # noqa: E731
    before = view()
    assert len(before[0]) == 11 and len(before[2]) == 1
    page.value("location.hash = 'stock-1'")
    page.wait_for("document.querySelector('.opened article') !== null")
    assert focus(page) == "More on S399" and "S399 has a beta" in page.text(".opened article")
    page.back()
    page.wait_for("location.hash === ''")
    assert view() == before
    (other := tmp_path / "other.html").write_text('<!doctype html><meta charset="utf-8">Elsewhere')
    page.go(other.as_uri())
    page.back()
    page.wait_for("document.querySelector('.opened') !== null")
    assert view() == before
    page.reload()
    assert view() == before


@in_one_browser
@pytest.mark.parametrize(
    ("folder", "name"),
    [("my reports é", "BRK B"), ("out", "-X, Inc."), ("out", "none"), ("$HOME", "it's $1; ^GSPC")],
)
def test_the_command_in_a_row_adds_its_full_section(visit, tmp_path, monkeypatch, folder, name):
    config = write_market(tmp_path, [name, "ACME", "BOLT"], detail=["BOLT"])
    page = visit(outcome := mm.run(config, tmp_path / folder))
    assert str(tmp_path) not in (outcome.folder / "report.html").read_text("utf-8")
    page.click(".opener")
    program, *words = shlex.split(page.text(".opened .fix"))
    # A folder that shells would read differently is not spelt out.
    assert ("in the report's folder" in page.text(".opened")) == (folder == "$HOME")
    monkeypatch.chdir(outcome.folder if folder == "$HOME" else ROOT.anchor)
    assert (program, main(words)) == ("marketmodel", 0)
    page.reload()
    assert page.text(".opened article").startswith(f"{name} has a beta of")
    page.click("#unfold")
    assert len(page.texts(".opened article")) == 2


@pytest.mark.parametrize("width", [390, 1280])
def test_headings_stay_in_view(visit, market, width):
    page = visit(market, width)
    page.of(f"{ROWS}:nth-child(60)", "e.scrollIntoView()")
    page.wait_for("Math.abs(document.querySelector('#stocks th').getBoundingClientRect().top) < 2")


def test_headings_stay_in_view_when_a_scrolled_table_comes_to_fit(visit, market):
    page = visit(market, 1280)
    page.wait_for("document.querySelector('#stocks .scroll').matches('.fits')")
    page.of("#stocks table", "e.style.minWidth = '3000px'")
    page.wait_for("!document.querySelector('#stocks .scroll').matches('.fits')")
    page.of(f"{ROWS}:nth-child(60)", "e.scrollIntoView()")
    page.wait_for("document.querySelector('#stocks thead').style.top")
    page.of("#stocks table", "e.style.minWidth = ''")
    page.wait_for("document.querySelector('#stocks .scroll').matches('.fits')")
    page.wait_for("Math.abs(document.querySelector('#stocks th').getBoundingClientRect().top) < 2")


def test_on_a_phone_the_ticker_and_an_opened_row_stay_in_view(visit, market):
    page = visit(market, 360)
    page.click(".opener")
    assert page.of("#stocks .scroll", "(e.scrollLeft = 9999, e.scrollLeft)") > 200
    for selector in (f"{ROWS} > td", ".opened > td > div", ".opened .fix"):
        box = page.of(selector, "e.getBoundingClientRect().toJSON()")
        assert 0 <= box["left"] < box["right"] <= 360
    assert page.of(f"{ROWS} > td", "getComputedStyle(e).backgroundColor").startswith(
        "rgb("
    )  # Opaque.
    assert page.value("document.documentElement.scrollWidth") <= 360


def test_the_page_for_five_thousand_flagged_stocks_is_under_5_mb(run):
    prices = make_prices(121, stocks=[f"Company {n:04}" for n in range(5000)])
    for first in (10, 50, 90):
        prices.iloc[first : first + 8, :-1] = prices.iloc[first, :-1].to_numpy()
    outcome = run(prices, report={"formats": ["html"]})
    assert (outcome.table["flags"] != "").mean() > 0.9
    assert (outcome.folder / "report.html").stat().st_size < 5e6
