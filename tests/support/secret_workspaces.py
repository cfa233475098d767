"""A profile, an image and a Compose project with made-up credentials in every layer, and others in the last commit."""

import json
import os

from tests.support.credentials import MISSED, credentials

GLOBAL, LOCAL = "~/.heretic/agents/x.yaml", ".heretic/cli/x.yaml"
EDITIONS = range(1, 7)
# Only every such sample is used, as the whole list takes minutes.
STEP = int(os.environ.get("MERGE_LS_SECRET_STEP", "67"))


class SecretWorkspace:
    """A broken workspace has diagnostics on its credentials."""

    def __init__(self, project, invalid=False):
        self.project, self.invalid = project, invalid
        self.editions = {edition: _masked(edition)[::STEP] for edition in EDITIONS}
        self.files = []

    def write(self, *editions):
        """Takes an edition for each of three layers."""
        first, second, third = (self.editions[edition] for edition in editions)
        texts = self._profile(first, second) | self._image(first, second, third) | self._compose(first, second, third)
        for name, text in texts.items():
            self.project.put(name, text)
        self.files = list(texts)
        return self

    def leaks(self, texts):
        seen = "\n".join(texts)
        return sorted(
            {sample.label for samples in self.editions.values() for sample in samples if sample.secret in seen}
        )

    def _profile(self, first, second):
        inherited = "image: a\nrunner: docker\nclaude_settings: ~/s.json\nmcp_file: mcp.json\n"
        inherited += f"secrets:\n  A: {first[0].secret}\n" + _fields(first)
        local = _fields(second[::2])
        if self.invalid:
            local += "extra:\n  ports:\n" + _items(4, _texts(second))
        servers = {sample.name: {"command": "c", "args": sample.value} for sample in _commands(first)}
        return {
            GLOBAL: inherited,
            LOCAL: local,
            "~/s.json": _settings(first),
            ".heretic/cli/claude-settings.json": _settings(second[::2]),
            "mcp.json": json.dumps({"mcpServers": servers}, indent=1),
        }

    def _compose(self, first, second, third):
        variables = _variables(first) | {"WORD": first[1].secret, "API_KEY": first[0].secret}
        dotenv = "".join(f"{name}={_dotenv_value(value)}\n" for name, value in variables.items() if name.isidentifier())
        uses = {f"COPY_{number}": f"a ${{{name}:-b}}" for number, name in enumerate(variables) if name.isidentifier()}
        uses |= {"DB_PASSWORD": "$WORD", "API_TOKEN": f"${{UNSET:-{first[2].secret}}}"}
        pairs = [f"{name}={value.replace('$', '$$')}" for name, value in _variables(second).items()]
        commands = [f"  {one.name}:\n    image: a\n    command:\n{_items(6, one.value)}" for one in _commands(third)]
        files = {
            "stack/.env": dotenv,
            "stack/compose.yaml": f"services:\n  web:\n    image: a\n    environment:\n{_entries(6, uses)}",
            "stack/compose.override.yaml": f"services:\n  web:\n    environment:\n{_items(6, pairs)}",
            "stack/compose.prod.yaml": f"services:\n  web:\n    env_file: app.env\n{''.join(commands)}",
            "stack/app.env": f"SMTP_PASSWORD={third[0].secret}\nLOGIN=me:$SMTP_PASSWORD\n",
        }
        if self.invalid:
            files["stack/compose.yaml"] += "    tty: $WORD\n    ports: [$WORD]\n    networks: [$API_KEY]\n"
            files["stack/app.env"] += f"DB PASSWORD={third[1].secret}\nTOKEN='{third[2].secret}\n"
        return files

    def _image(self, first, second, third):
        header = "name: demo\nmatrix:\n  tier: [small, large]\n  arch: [amd64, arm64]\nbase:\n  path: base.img\n"
        header += f"params:\n  word: {first[1].secret}\n"
        users = (
            "  os:\n    users:\n      - name: {}\n        password:\n          type: plain-text\n          value: {}\n"
        )
        files = {"demo/image.yaml": f"{header}config:\n{users.format('root', '${word}')}{_scripts(first, 'common')}"}
        for tier, samples in (("small", second), ("large", third)):
            config = users.format("ops", samples[0].secret) + _scripts(samples, "own")
            files[f"demo/by-tier/{tier}.yaml"] = f"config:\n{config}"
            files[f"plain/{tier}.yaml"] = "".join(line[2:] for line in config.splitlines(keepends=True))
        # What two fragments repeat can be moved, and what two of them set differently is a conflict.
        for arch in ("amd64", "arm64"):
            files[f"demo/by-arch/{arch}.yaml"] = f"config:\n{users.format('guest', first[2].secret)}"
        if self.invalid:
            files["plain/small.yaml"] = files["plain/small.yaml"].replace(second[0].secret, f"{second[0].secret}: a", 1)
            files["demo/by-arch/arm64.yaml"] += f"params:\n  word: {second[1].secret}\n"
            for name, samples in (("demo/image.yaml", first), ("demo/by-tier/large.yaml", third)):
                files[name] += "  notes:\n" + _entries(4, dict(enumerate(_scriptable(samples))))
        return files


def _dotenv_value(text):
    return json.dumps(text, ensure_ascii=False).replace("$", "$$")


def _masked(edition):
    return [sample for sample in credentials(edition) if sample.label not in MISSED]


def _commands(samples):
    return [sample for sample in samples if isinstance(sample.value, list)]


def _variables(samples):
    return {sample.name: sample.value for sample in samples if isinstance(sample.value, str)}


def _texts(samples):
    """Those that are credentials under any name."""
    return [sample.value for sample in samples if isinstance(sample.value, str) and sample.label != sample.name]


def _scriptable(samples):
    return [sample.value for sample in samples if isinstance(sample.value, str) and "§" in sample.label]


def _entries(indent, values):
    return "".join(f"{' ' * indent}{name}: {json.dumps(value)}\n" for name, value in values.items())


def _items(indent, values):
    return "".join(f"{' ' * indent}- {json.dumps(value)}\n" for value in values)


def _fields(samples):
    servers = [f"  - name: {one.name}\n    command: c\n    args:\n{_items(6, one.value)}" for one in _commands(samples)]
    mcp = "\n" + "".join(servers) if servers else " []\n"
    return f"git:\n  token: {samples[0].secret}\nenv:\n{_entries(2, _variables(samples))}mcp:{mcp}"


def _settings(samples):
    hooks = [{"type": "command", "command": text} for text in _texts(samples)]
    rules = [f"Bash({text})" for text in _scriptable(samples) if text.startswith(("curl", "export", "mysql"))]
    settings = {"env": _variables(samples), "permissions": {"deny": rules}, "hooks": {"Stop": [{"hooks": hooks}]}}
    return json.dumps(settings, indent=1)


def _scripts(samples, name):
    lines = "\n".join(_scriptable(samples)).splitlines()
    text = f"  scripts:\n    postCustomization:\n      - name: {name}\n        content: |\n          set -e\n"
    text += "".join(f"          {line}\n" for line in lines)
    text += f"        environmentVariables:\n{_entries(10, _variables(samples))}"
    for sample in _commands(samples):
        text += (
            f"      - name: {name}-{sample.name}\n        content: run\n        arguments:\n{_items(10, sample.value)}"
        )
    return text
