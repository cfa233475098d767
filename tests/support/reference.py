"""tailor's merge for one cell, on plain values: the reference that the all-cells merge is held to.

A problem is a code, a file and the key on whose line it stands. After a problem the earlier value stays.
"""

import json
import re

NOTHING = object()
LIST_DIRECTIVES = ("$remove", "$prepend", "$append")
VARIABLE = re.compile(r"\$\{([^}]*)\}")


def kind(value):
    return type(value) if isinstance(value, dict | list) else "scalar"


def same(left, right):
    return json.dumps(left, sort_keys=True) == json.dumps(right, sort_keys=True)


class Cell:
    def __init__(self, axes):
        self.axes, self.config, self.params, self.problems, self.file = axes, {}, {}, set(), None

    def problem(self, code, key, kept):
        self.problems.add((code, self.file, key))
        return kept

    def add(self, file, layer):
        self.file = file
        for name, value in layer.get("params", {}).items():
            if self.params.setdefault(name, value) != value:
                self.problem("param-conflict", name, None)
        self.config = self.entries(self.config, layer["config"])

    def entries(self, old, new):
        merged = dict(old)
        for key, value in new.items():
            if value == "$unset" or same(value, {"$unset": True}):
                merged.pop(key, None)
            elif isinstance(value, dict) and list(value) == ["$unset"]:
                self.problem("invalid-unset", "$unset", None)
            elif (result := self.value(merged.get(key, NOTHING), value, key)) is not NOTHING:
                merged[key] = result
        return merged

    def items(self, values):
        return [result for value in values if (result := self.value(NOTHING, value, None)) is not NOTHING]

    def value(self, old, new, key):
        if isinstance(new, dict) and any(name.startswith("$") for name in new):
            return self.directives(old, new)
        if old is not NOTHING and kind(old) != kind(new):
            self.value(NOTHING, new, key)
            return self.problem("type-conflict", key, old)
        if isinstance(new, dict):
            return self.entries({} if old is NOTHING else old, new)
        if isinstance(new, list):
            return ([] if old is NOTHING else old) + self.items(new)
        return new if old is NOTHING or same(old, new) else self.problem("scalar-conflict", key, old)

    def directives(self, old, new):
        names = list(new)
        if names in (["$set"], ["$replace"]):
            return self.value(NOTHING, new[names[0]], names[0])
        if not all(name in LIST_DIRECTIVES for name in names):
            return self.problem("exclusive-directives", names[1], old)
        front, back = self.items(new.get("$prepend", [])), self.items(new.get("$append", []))
        if old is not NOTHING and not isinstance(old, list):
            return self.problem("misplaced-directive", names[0], old)
        kept = [] if old is NOTHING else old
        return front + [item for item in kept if not any(same(item, gone) for gone in new.get("$remove", []))] + back

    def text(self, template, problems, trail=()):
        def value_of(found):
            name = found[1]
            if name in self.axes:
                return self.axes[name]
            if name in trail or name not in self.params:
                problems.add("param-cycle" if name in trail else "undefined-variable")
                return found[0]
            return self.text(self.params[name], problems, (*trail, name))

        return VARIABLE.sub(value_of, template)

    def finish(self):
        """The interpolated config, and the codes of what goes wrong in interpolating."""
        problems = set()

        def interpolated(value):
            if isinstance(value, dict):
                return {key: interpolated(inner) for key, inner in value.items()}
            if isinstance(value, list):
                return [interpolated(item) for item in value]
            return self.text(value, problems) if isinstance(value, str) else value

        for name in self.params:
            self.text(f"${{{name}}}", problems)
        return interpolated(self.config), problems
