"""Tables as text, in which a user's words stay words whatever the markup."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Literal, TypeAlias

from tabulate import tabulate, tabulate_formats

from collapsetheory._core.checks import choice

Alignment: TypeAlias = Literal["left", "right"]

# These two styles of tabulate's are their namesakes without the escapes.
_ESCAPING_TWINS = {"latex_raw": "latex", "unsafehtml": "html"}
# An underscore between two letters or digits, as in nc1_pinv, is markup in no language here.
_OUTER_UNDERSCORE = r"(?<![^\W_])_|_(?![^\W_])"
_NUMBER = re.compile(r"[-+]?(\d[\d,.]*(e[-+]?\d+)?%?|inf)?")


def render_table(
    header: Sequence[object],
    rows: Iterable[Sequence[object]],
    *,
    style: str = "simple",
    float_format: str = ".4g",
    align: Sequence[Alignment] | None = None,
) -> str:
    r"""Lay out a table so that no cell can break it or act as markup.

    Text is never read as a number: a layer called "1.10" keeps its zero. A line break or another
    control character is shown as Python writes it.

    Args:
        header: The title of each column.
        rows: The cells. None is left blank.
        style: One of tabulate's, such as "simple", "github", "html" or "latex_booktabs".
        float_format: How cells that are floats are written.
        align: For each column. By default the first is to the left and the others to the right.

    Examples:
        >>> print(render_table(["layer", "nc1"], [["a|b", 0.25]], style="github"))
        | layer   |   nc1 |
        |---------|-------|
        | a\|b    |  0.25 |
    """
    style = choice("style", style, tabulate_formats)
    style = _ESCAPING_TWINS.get(style, style)
    escape = _ESCAPES.get(style, str)

    def written(cell: object) -> str:
        if isinstance(cell, float):
            return format(cell, float_format)
        return "" if cell is None else escape(_on_one_line(str(cell)))

    body = [[written(cell) for cell in row] for row in rows]
    if align is None:
        align = ["left" if column == 0 else "right" for column in range(len(header))]
    table: str = tabulate(
        body,
        [written(title) for title in header],
        tablefmt=style,
        disable_numparse=True,
        colalign=align if body else None,
    )
    return _finish_latex(table) if style.startswith("latex") else table


def _on_one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", lambda found: repr(found[0])[1:-1], text)


def _with_backslashes(text: str) -> str:
    return re.sub(rf"[\\|*`\[\]{{}}~$^]|{_OUTER_UNDERSCORE}", r"\\\g<0>", text)


def _with_entities(text: str) -> str:
    markup = rf"[|!*`'\"\[\]{{}}~^<>&@=]|{_OUTER_UNDERSCORE}"
    return re.sub(markup, lambda found: f"&#{ord(found[0])};", text)


def _for_markdown(text: str) -> str:
    """Markdown passes HTML through, so that is escaped too."""
    return _with_backslashes(text).replace("&", "&amp;").replace("<", "&lt;")


def _for_asciidoc(text: str) -> str:
    return _with_entities(text).replace("+", "&#43;")


def _for_org(text: str) -> str:
    return text.replace("|", r"\vert{}")


def for_spreadsheet(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(text)
    return f"'{text}" if is_formula else text


def _finish_latex(table: str) -> str:
    """Escape what tabulate leaves: a bar, and a bracket or star that a row's end would swallow."""
    table = table.replace("|", r"\textbar{}")
    return re.sub(r"^( +)([\[*])", r"\1{\2}", table, flags=re.MULTILINE)


# tabulate escapes HTML and LaTeX itself, and its other styles are plain text.
_ESCAPES: dict[str, Callable[[str], str]] = {
    "github": _for_markdown,
    "pipe": _for_markdown,
    "colon_grid": _for_markdown,
    "youtrack": _for_markdown,
    "rst": _with_backslashes,
    "jira": _with_entities,
    "mediawiki": _with_entities,
    "moinmoin": _with_entities,
    "textile": _with_entities,
    "asciidoc": _for_asciidoc,
    "orgtbl": _for_org,
    "tsv": for_spreadsheet,
}
