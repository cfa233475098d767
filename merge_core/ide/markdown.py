"""Markdown in which users' text stays text."""

import re
from collections.abc import Sequence

from merge_core.base.words import printable, shorten

_ESCAPES = str.maketrans({sign: f"\\{sign}" for sign in "\\`*_[]<>&~|!$#@:"})
_BACKTICKS = re.compile("`+")
_BLOCK_WIDTH = 160


def text(words: str) -> str:
    return printable(words).translate(_ESCAPES).replace("www.", "www\\.")


def code(words: str, width: int = 100) -> str:
    words = shorten(words, width)
    marks = fence(words, 1)
    padding = " " if words[:1] in ("`", " ", "") or words[-1] in "` " else ""
    return f"{marks}{padding}{words}{padding}{marks}"


def table_code(words: str, width: int = 100) -> str:
    """Return a code span for a table's cell. On GitHub only code keeps `@name` and `#1` from becoming links."""
    return code(words, width).replace("|", "\\|")


def block(lines: Sequence[str], most: int, language: str = "yaml") -> str:
    shown = [shorten(line.replace("\t", "  "), _BLOCK_WIDTH) for line in lines[:most]]
    if len(lines) > most:
        shown.append(f"# … {len(lines) - most:,} more lines")
    body = "\n".join(shown)
    marks = fence(body, 3)
    return f"{marks}{language}\n{body}\n{marks}"


def link(label: str, address: str) -> str:
    # A colon can start nothing inside a link's label.
    label = text(label).replace("\\:", ":")
    address = address.replace("(", "%28").replace(")", "%29")
    return f"[{label}]({address})"


def bullets(items: Sequence[str]) -> str:
    """Return a list in which an item of several lines keeps them inside its bullet."""
    return "\n".join("- " + item.replace("\n", "\n  ") for item in items)


def table(headings: Sequence[str], rows: Sequence[Sequence[str]], most: int) -> str:
    """Return a table. Hovers draw no space between columns, so each cell brings its own."""

    def line(cells: Sequence[str]) -> str:
        return "|" + "|".join(f"{text(shorten(cell)).replace(' ', '&nbsp;')}&emsp;" for cell in cells) + "|"

    lines = [line(headings), "|" + ":--|" * len(headings), *map(line, rows[:most])]
    if len(rows) > most:
        lines.append(line([f"… {len(rows) - most:,} more"]))
    return "\n".join(lines)


def fence(body: str, least: int) -> str:
    longest = max(map(len, _BACKTICKS.findall(body))) if "`" in body else 0
    return "`" * max(least, longest + 1)
