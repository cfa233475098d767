"""How a later layer combines with an earlier one, as a table for profiles and one for Claude settings."""

from dataclasses import dataclass
from typing import Literal

from merge_core.syntax.nodes import Kind

# replace: the later value takes the place of the earlier one.
# shallow: two maps keep the keys of both. Each key's value is combined by its own row, or else replaced.
# deep: two maps keep the keys of both, and so do all the maps inside them.
# union: two lists are joined, and a scalar that comes again is left out.
Strategy = Literal["replace", "shallow", "deep", "union"]
Path = tuple[str, ...]

_ANY_KEY = "*"
_KIND_COMBINED: dict[Strategy, Kind] = {"shallow": "map", "deep": "map", "union": "list"}


@dataclass(frozen=True)
class Table:
    """Each row gives a dotted path its strategy. The empty path is the whole file, and `*` is any one key."""

    rows: tuple[tuple[str, Strategy], ...]

    def declared(self, path: Path) -> list[Strategy]:
        """The strategies of the rows that cover the path."""
        found = []
        for dotted, strategy in self.rows:
            pattern = dotted.split(".") if dotted else []
            reaches = len(path) >= len(pattern) if strategy == "deep" else len(path) == len(pattern)
            if reaches and all(step in (_ANY_KEY, name) for step, name in zip(pattern, path, strict=False)):
                found.append(strategy)
        return found

    def strategy(self, path: Path, kind: Kind) -> Strategy:
        """What is done with a value of this kind. Whatever no row combines is replaced."""
        if kind != "scalar":
            for strategy in self.declared(path):
                if _KIND_COMBINED.get(strategy) == kind:
                    return strategy
        return "replace"


# heretic drops a top-level local key that has no row.
PROFILE = Table(
    (
        ("", "shallow"),
        ("image", "replace"),
        ("runner", "replace"),
        ("agent_type", "replace"),
        ("provider", "replace"),
        ("volumes", "replace"),
        ("env", "shallow"),
        ("workdir", "replace"),
        ("command", "replace"),
        ("interactive", "replace"),
        ("tty", "replace"),
        ("extra", "shallow"),
        ("extra.ports", "replace"),
        ("extra.port_presets", "replace"),
        ("extra.capabilities", "replace"),
        ("extra.labels", "shallow"),
        ("compose", "deep"),
        ("ssh", "shallow"),
        ("tool_backends", "shallow"),
        ("mcp", "replace"),
        ("mcp_file", "replace"),
        ("mcp_override", "replace"),
        ("git", "shallow"),
        ("dind", "replace"),
        ("secrets", "shallow"),
        ("claude_settings", "replace"),
        ("opencode_settings", "replace"),
        ("kilocode_mcp_settings", "replace"),
    )
)

CLAUDE_SETTINGS = Table(
    (
        ("", "shallow"),
        ("*", "shallow"),
        ("*", "union"),
        # heretic's documentation promises these two, though the builds that were read replace the lists.
        ("permissions.allow", "union"),
        ("permissions.deny", "union"),
    )
)
