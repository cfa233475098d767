"""Finds the mistakes in the text of Claude's permission rules and of its hooks' matchers."""

import re
from typing import NamedTuple

from merge_core.base.words import quoted
from merge_core.dialects.heretic.format.claude_fields import TOOLS
from merge_core.dialects.heretic.format.messages import likely_typo_of

_RULE = re.compile(r"(?P<tool>[^()]*)(?:\((?P<pattern>.*)\))?", re.DOTALL)
_TOOL_NAME = re.compile(r"[\w*.-]+")
_ALL_TOOLS_OF_A_SERVER = re.compile(r"mcp__[^*]+__.*")
_FILE_TOOLS = ("Read", "Edit", "Write", "Glob", "NotebookEdit")
# Earlier releases have these, so they are no misspellings.
_KNOWN_TOOLS = (*TOOLS, "Task", "LS", "MultiEdit", "NotebookRead")


class Mistake(NamedTuple):
    """What is wrong with a text, and the corrected text if only one can be meant."""

    cause: str
    advice: str = ""
    corrected: str = ""


def rule_mistake(rule: str, is_allowed: bool) -> Mistake | None:
    """Return why Claude cannot use a rule, which is `Tool` or `Tool(pattern)`. `is_allowed` is for one in `allow`."""
    if not rule.strip():
        return _malformed("it is empty")
    found = _RULE.fullmatch(rule)
    unescaped = re.sub(r"\\.", "", rule)
    if unescaped.count("(") > unescaped.count(")"):
        return _malformed("a parenthesis is not closed", f"{rule})")
    if found is None or unescaped.count("(") < unescaped.count(")"):
        return _malformed("it must end at the parenthesis that closes its pattern")
    tool, pattern = found["tool"], found["pattern"]
    if not _TOOL_NAME.fullmatch(tool):
        cause = "This rule matches no tool, because it does not start with a tool's name alone"
        corrected = tool.strip() + rule[len(tool) :] if tool.strip() in _KNOWN_TOOLS else ""
        return Mistake(cause, "Write `Tool` or `Tool(pattern)`, such as `Bash(make test)`.", corrected)
    if is_allowed and "*" in tool and not _ALL_TOOLS_OF_A_SERVER.fullmatch(tool):
        return _malformed("in `allow`, a tool's name can have `*` only after `mcp__SERVER__`")
    if meant := _intended_tool(tool):
        return Mistake(f"Claude has no tool {quoted(tool)}", f"Did you mean `{meant}`?", meant + rule[len(tool) :])
    if tool[0].islower() and "_" not in tool:
        return _malformed("a tool's name starts with a capital letter")
    return None if pattern is None else _pattern_mistake(tool, pattern)


def _pattern_mistake(tool: str, pattern: str) -> Mistake | None:
    if not pattern:
        return _malformed("its parentheses are empty")
    if tool.startswith("mcp__"):
        return _malformed("a rule for an MCP tool takes no pattern")
    if pattern == "*":
        return None
    if tool == "Bash" and (pattern == ":*" or (":*" in pattern and not pattern.endswith(":*"))):
        return _malformed("`:*` can stand only at the end, after the start of a command")
    if tool in _FILE_TOOLS and ":*" in pattern:
        return _malformed("`:*` is for commands, and paths take `*` and `**`")
    if tool == "WebSearch" and ("*" in pattern or "?" in pattern):
        return _malformed("`WebSearch` takes no wildcards")
    if tool == "WebFetch" and ("://" in pattern or not pattern.startswith("domain:")):
        # A path is not dropped, since the rule would then cover the whole site.
        host = re.fullmatch(r"(?:domain:)?(?:https?://)?([\w*.-]+)/?", pattern)
        return _malformed("`WebFetch` takes `domain:` and a host", f"WebFetch(domain:{host[1]})" if host else "")
    return None


def _malformed(reason: str, corrected: str = "") -> Mistake:
    return Mistake(f"This rule is malformed: {reason}", "Claude skips it, or the whole file.", corrected)


def _intended_tool(name: str) -> str | None:
    return None if name in _KNOWN_TOOLS or "*" in name else likely_typo_of(name, TOOLS)


def matcher_mistake(matcher: str) -> Mistake | None:
    """Return why a hook's matcher, which is tested on the name of a tool, misses the tool that it means."""
    as_rule = _RULE.fullmatch(matcher)
    if as_rule and as_rule["tool"] in TOOLS and re.search("[ :/]", as_rule["pattern"] or ""):
        cause = "These hooks never run, because a matcher is tested only on a tool's name"
        return Mistake(cause, f"Write `{as_rule['tool']}` here, and give the rule to each hook as `if`.")
    names = matcher.split("|")
    for name in names:
        if name.isalpha() and (meant := _intended_tool(name)) and name not in meant:
            corrected = "|".join(meant if other == name else other for other in names)
            return Mistake(f"Claude has no tool {quoted(name)}", f"Did you mean `{meant}`?", corrected)
    return None
