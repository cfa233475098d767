"""Markdown in which users' text stays text."""

import re
from collections.abc import Sequence

from merge_core.base.words import printable, shorten


def text(words: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&~|!$#@:]|(?<=www)\.", r"\\\g<0>", printable(words))


def code(words: str, width: int = 100) -> str:
    words = shorten(words, width)
    fence = _fence(words, 1)
    padding = " " if words[:1] in ("`", " ", "") or words[-1] in "` " else ""
    return f"{fence}{padding}{words}{padding}{fence}"


def block(lines: Sequence[str], most: int) -> str:
    shown = [shorten(line.replace("\t", "  "), 160) for line in lines[:most]]
    shown += [f"# … {len(lines) - most:,} more lines"] * (len(lines) > most)
    body = "\n".join(shown)
    fence = _fence(body, 3)
    return f"{fence}yaml\n{body}\n{fence}"


def link(label: str, address: str) -> str:
    # A colon can start nothing inside a link's label.
    return f"[{text(label).replace(chr(92) + ':', ':')}]({address.replace('(', '%28').replace(')', '%29')})"


def bullets(items: Sequence[str], most: int, total: int = 0) -> str:
    rest = max(total, len(items)) - min(most, len(items))
    return "\n".join(f"- {item}" for item in [*items[:most], *[f"… and {rest:,} more"] * (rest > 0)])


def _fence(body: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", body))])
