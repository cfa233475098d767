"""Turns the Markdown that the features write into plain text, for clients that cannot render it."""

import re

_MARKUP = re.compile(
    r"""
      \\(?P<escaped>[^\w\s]|_)
    | ^[ ]*(?P<fence>`{3,})\w*\n(?P<block>(?s:.*?))\n[ ]*(?P=fence)$
    | (?P<ticks>`+)(?!`)(?P<pad>[ ]?)(?P<code>.*?)(?P=pad)(?<!`)(?P=ticks)(?!`)
    | \[(?P<label>(?:\\.|[^\[\]\\\n])*)\]\((?P<address>[^\s()]*)\)
    | ^[ ]*\|(?:[ :]*-+[ :]*\|)+\n
    | (?P<space>&nbsp;|&emsp;)
    | \*+
    """,
    re.VERBOSE | re.MULTILINE,
)


def plain_text(markdown: str) -> str:
    return _MARKUP.sub(_content, markdown)


def _content(markup: re.Match[str]) -> str:
    if markup["label"] is not None:
        # The label of a link to a file names that file, but a web page is found only by its address.
        address = f" ({markup['address']})" if markup["address"].startswith("http") else ""
        return plain_text(markup["label"]) + address
    return " " if markup["space"] else markup["escaped"] or markup["block"] or markup["code"] or ""
