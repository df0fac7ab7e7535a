"""A user's text stays text in every style of table."""

import html
import re

import markdown
import pytest
from tabulate import tabulate_formats

from collapsetheory._core.tables import render_table

NAMES = ["a|b", r"a\|b", "*x*", "__init__", "<b>", "&lt;", "`x`", "[a](b)", "nc1_pinv", "1.10"]


def first_cells(page):
    return [html.unescape(cell).strip() for cell in re.findall(r"<tr>\s*<td[^>]*>(.*?)</td>", page)]


@pytest.mark.parametrize("style", ["github", "pipe", "html", "unsafehtml"])
def test_a_page_shows_the_names_as_they_are(style):
    page = render_table(["layer", "x|y"], [[name, 0.5] for name in NAMES], style=style)
    if "html" not in style:
        page = markdown.markdown(page, extensions=["tables"])
    assert first_cells(page) == NAMES
    assert "<b>" not in page
    assert page.count("0.5") == len(NAMES)


@pytest.mark.parametrize("style", tabulate_formats)
def test_control_characters_add_no_rows_or_columns(style):
    table = render_table(["a\nb", "c"], [["x\r\ny\t\x1b[2J", 1]], style=style)
    plain = render_table(["ab", "c"], [["xy", 1]], style=style)
    for character in "\n\r\t\x1b":
        assert table.count(character) == plain.count(character)
    assert "title" in render_table(["title"], [], style=style) or "latex" in style


@pytest.mark.parametrize("style", ["latex", "latex_raw", "latex_booktabs"])
def test_latex(style):
    table = render_table(["layer", "v"], [["[0]|a_b&", 1], ["*", 2]], style=style)
    assert r" {[}0]\textbar{}a\_b\&" in table
    assert " {*} " in table


def test_a_spreadsheet_gets_no_formula():
    table = render_table(["layer", "v"], [["=1+1", -0.5], ["-A1", "-2"]], style="tsv")
    assert table.split()[2:] == ["'=1+1", "-0.5", "'-A1", "-2"]
