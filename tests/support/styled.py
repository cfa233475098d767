"""Images as people write them: `styled(data, rng)` picks a style for each node, and `random_image(rng)` gives the data.

Styles: flow and block, indents, quotes, comments, anchors, block scalars, `? key`, document markers, CRLF, and no final
newline. Each comment is `# c<number>` or a commented-out item `# - c<number>`, and `comments_in` finds them again.
"""

import json
import re

_PLAIN = re.compile(r"[a-zA-Z$][\w./${}=-]*")


class Raw(str):
    """Text that is written as it is, inside brackets, valid or not."""


def comments_in(text):
    return sorted(re.findall(r"# (?:- )?c\d+", text))


def styled(data, rng):
    return _Writer(rng).document(data)


def _holds_raw(data):
    return isinstance(data, dict) and any(isinstance(value, Raw) for value in data.values())


class _Writer:
    def __init__(self, rng):
        self.rng = rng
        self.step = rng.choice([2, 2, 3, 4])
        self.list_step = rng.choice([0, self.step])
        self.flow_share = rng.choice([0, 0.15, 0.5])
        self.comment_share = rng.choice([0, 0.15, 0.4])
        self.anchor_share = rng.choice([0, 0, 0.4])
        self.anchors = {}
        self.last_block = ""  # the text of the latest block scalar
        self.keeps = False  # the last thing written is a `|+` scalar, which would take in a blank line

    def chance(self, share):
        return self.rng.random() < share

    def comment(self, lead=" ", item=False):
        if not self.chance(self.comment_share):
            return ""
        return f"{lead}# {'- ' if item else ''}c{self.rng.randrange(10**6)}"

    def document(self, data):
        lines = [self.comment(""), "---" if self.chance(0.2) else ""]
        lines = [line for line in lines if line]
        if not isinstance(data, dict | list) or not data or self.chance(self.flow_share / 3):
            lines.append(self.flow(data, 1) + self.comment())
        else:
            lines += self.block(data, 0)
        if self.chance(0.15):
            lines.append("...")
        text = "\n".join(lines) + "\n"
        if self.chance(0.3):
            text = self.unterminated(text)
        return text.replace("\n", "\r\n") if self.chance(0.25) else text

    def unterminated(self, text):
        """Without the final line break, if the value can do without it."""
        if not self.last_block or not text.endswith(self.last_block):
            return text[:-1]
        if not self.last_block.startswith("|-"):
            return text
        return text.removesuffix(self.last_block) + "|" + self.last_block[2:-1]

    def block(self, data, column):
        margin, lines = " " * column, []
        for key, value in data.items() if isinstance(data, dict) else [(None, item) for item in data]:
            if lines and not self.keeps and self.chance(0.1):
                lines.append("")
            if comment := self.comment(margin):
                lines.append(comment)
            self.keeps = False
            if key is None:
                lines += self.item(value, column)
            elif self.chance(0.03):
                lines += [f"{margin}? {key}", *self.value(f"{margin}:", value, column)]
            else:
                lines += self.value(f"{margin}{key}:", value, column)
        if isinstance(data, list) and (comment := self.comment(margin, item=True)):
            lines.append(comment)
        return lines

    def item(self, value, column):
        lead = " " * column + "-"
        if not isinstance(value, dict) or not value or _holds_raw(value) or self.chance(0.3 + self.flow_share):
            return self.value(lead, value, column, in_list=True)
        lines = self.block(value, column + 2)
        first = next(index for index, line in enumerate(lines) if not line.lstrip().startswith("#"))
        lines[first] = lead + lines[first][len(lead) :]
        return lines

    def anchor(self, value):
        """An alias for a value that has been written, or else perhaps an anchor for it."""
        identity = json.dumps(value)
        if identity in self.anchors:
            return f"*{self.anchors[identity]}", ""
        if value is None or isinstance(value, Raw) or not self.chance(self.anchor_share):
            return "", ""
        self.anchors[identity] = f"a{len(self.anchors)}"
        return "", f"&{self.anchors[identity]} "

    def value(self, lead, value, column, in_list=False):
        if value is None:
            return [lead + self.comment()]
        alias, anchor = self.anchor(value)
        if alias:
            return [f"{lead} {alias}{self.comment()}"]
        if isinstance(value, str) and "\n" in value and self.chance(0.8):
            return self.block_scalar(f"{lead} {anchor}", value, column + self.step)
        if not isinstance(value, dict | list):
            return [f"{lead} {anchor}{self.scalar(value, flow=False)}{self.comment()}"]
        if not value or _holds_raw(value) or self.chance(self.flow_share):
            return [f"{lead} {anchor}{self.brackets(value, column + 1)}{self.comment()}"]
        step = self.list_step if isinstance(value, list) and not in_list else self.step
        return [f"{lead} {anchor}".rstrip() + self.comment(), *self.block(value, column + step)]

    def block_scalar(self, lead, text, column):
        chomping = "-"
        if text.endswith("\n"):
            chomping = "+" if text.endswith("\n\n") or self.chance(0.3) else ""
        self.keeps = chomping == "+"
        body = [" " * column + line if line else "" for line in text.removesuffix("\n").split("\n")]
        header = f"|{chomping}{self.comment()}"
        self.last_block = "\n".join([header, *body, ""])
        return [lead + header, *body]

    def scalar(self, value, flow):
        if isinstance(value, Raw):
            return value
        if value is None:
            return ""
        if not isinstance(value, str):
            return json.dumps(value)
        if _PLAIN.fullmatch(value) and not (flow and "{" in value) and self.chance(0.7):
            return value
        if value.isprintable() and self.chance(0.5):
            return "'" + value.replace("'", "''") + "'"
        return json.dumps(value)

    def flow(self, value, column):
        alias, anchor = self.anchor(value)
        if alias:
            return f"{alias} "
        if isinstance(value, dict | list):
            return anchor + self.brackets(value, column)
        return anchor + self.scalar(value, flow=True)

    def brackets(self, value, column):
        if isinstance(value, dict):
            opening, closing = "{", "}"
            parts = [f"{key}: {self.flow(inner, column + 2)}" for key, inner in value.items()]
        else:
            opening, closing = "[", "]"
            parts = [self.flow(inner, column + 2) or "null" for inner in value]
        if not parts or self.chance(0.7):
            return opening + ", ".join(parts) + closing
        commas = [","] * (len(parts) - 1) + [self.rng.choice(["", ","])]
        margin = " " * column
        lines = [f"{margin}  {part}{comma}{self.comment()}" for part, comma in zip(parts, commas, strict=True)]
        return "\n".join([opening + self.comment(), *lines, margin + closing])


def _script(rng):
    return {"content": rng.choice(["echo a # b\nexit 0\n", "echo 'k: v'\n\n", "true\n\nfalse"])}


def _some(rng, entries, share=0.6):
    chosen = [entry for entry in entries.items() if rng.random() < share]
    rng.shuffle(chosen)
    return dict(chosen)


def _fragment_config(rng, name):
    """What a fragment can say without a conflict, whatever the others say."""
    packages = rng.choice([[name], {"$append": [name]}, {"$prepend": [name], "$remove": ["curl"]}])
    system = {
        "hostname": {"$set": f"{name}-${{disk}}"},
        "packages": {"install": packages},
        "services": {"enable": [f"{name}d"]},
    }
    live = {"kernelCommandLine": {"extraCommandLine": [f"{name}=1"]}}
    scripts = {"postCustomization": [_script(rng)]}
    return _some(rng, {"os": _some(rng, system), "iso": live, "pxe": live, "scripts": scripts}, 0.75)


def random_image(rng):
    """The data of each file of a valid image, by path. It has the axes `tier` and `arch`, and four cells."""
    system = {
        "hostname": rng.choice(["host", "h-${tier}"]),
        "packages": {"install": ["vim", "curl", "nginx"]},
        "services": {"enable": {"$include": "lib/units.yaml"}},
        "additionalFiles": [{"source": "files/${tier}/motd", "destination": "/etc/${disk}"}],
    }
    config = {
        "os": _some(rng, system, 1),
        "iso": {"initramfsType": "bootstrap", "kernelCommandLine": {"extraCommandLine": ["quiet"]}},
        "pxe": {"kernelCommandLine": {"extraCommandLine": ["quiet"]}},
        "scripts": {"postCustomization": [_script(rng)]},
    }
    files = {
        "image.yaml": {
            "name": "demo",
            "matrix": {"tier": ["small", "large"], "arch": ["amd64", "arm64"]},
            "base": {"path": "base.img"},
            "params": {"disk": "sda"},
            "config": _some(rng, config, 1),
        },
        "lib/units.yaml": ["sshd", "chronyd"],
    }
    for label in ("by-tier/small", "by-tier/large", "by-arch/arm64", "by-tier+arch/large+arm64"):
        if rng.random() < 0.7:
            name = f"pkg{len(files)}"
            files[f"{label}.yaml"] = _some(rng, {"config": _fragment_config(rng, name), "skip": False}, 0.85)
    return files


def write_image(project, files, rng):
    """Puts the image into a Project in random styles, with the payload files that it names."""
    for name, data in files.items():
        project.put(name, styled(data, rng))
    for tier in ("small", "large"):
        project.put(f"files/{tier}/motd", tier)
    return project
