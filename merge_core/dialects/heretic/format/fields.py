"""The schema of a profile, and the variables in its strings. The environment is never read, and no script is run."""

import re
from dataclasses import replace
from typing import Literal

from merge_core.dialects.heretic.format import ports
from merge_core.dialects.heretic.format.claude_fields import CLAUDE_SETTINGS, one_of, suggesting
from merge_core.model.schema import (
    ANY,
    BOOLEAN,
    INTEGER,
    NUMBER,
    STRING,
    Field,
    FileField,
    Schema,
    either,
    list_of,
    map_of,
    open_record,
)
from merge_core.syntax.nodes import Node, string_of

PLACEHOLDER = re.compile(r"(?<!\$)\$\{([^}]+)\}")  # `$${NAME}` is literal text.
_VARIABLE = re.compile(r"\$\{?[A-Za-z_][A-Za-z0-9_]*\}?")
_SCRIPT_ENDINGS = (".sh", ".cmd", ".ps1", ".bat")


def has_variable(node: Node | None) -> bool:
    """Return whether the node's value is known only when heretic runs."""
    return PLACEHOLDER.search(string_of(node) or "") is not None


def without_variables(text: str) -> str:
    """Return the part of a text that does not depend on its variables."""
    return PLACEHOLDER.sub("", text)


def secret_kind(secret: str) -> Literal["variable", "script", "literal"]:
    """Return how heretic interprets an entry of `secrets`."""
    if _VARIABLE.fullmatch(secret.strip()):
        return "variable"
    words = secret.split()
    return "script" if words and words[0].lower().endswith(_SCRIPT_ENDINGS) else "literal"


_STRINGS = list_of(STRING)
# A profile's paths start from the project that uses it, so a move can't rewrite them. Their absence has other checks.
_SECRET = Schema("string", secret=True, is_secret_reference=lambda text: secret_kind(text) != "literal")
_PATH = Schema("string", names="file", file=FileField(report_missing=False, follows_moves=False))
_LAYER = replace(_PATH, file=replace(_PATH.file, is_layer=True))
PORT = Schema("number", minimum=1, maximum=ports.MAX_PORT)
_RUNTIMES = ("node", "python", "java", "go", "rust")
_SIZE = Schema("string", pattern=r"[0-9]+(\.[0-9]+)?[bkmgBKMG]?", expects="a size such as `512m` or `4g`")

VOLUME = open_record(
    source=Field(STRING, "An absolute path on the host. `~` is not expanded: use `${HOME}`.", required=True),
    target=Field(STRING, "Where it appears in the container.", required=True),
    readonly=Field(BOOLEAN, "Mounts it read-only."),
)
EXTRA = open_record(
    network=Field(STRING, "The Docker network to join."),
    user=Field(STRING, "The user in the container."),
    hostname=Field(STRING, "The container's host name."),
    memory=Field(_SIZE, "The memory limit."),
    cpus=Field(either(STRING, NUMBER), "How many CPUs it may use."),
    shm_size=Field(_SIZE, "The size of /dev/shm."),
    privileged=Field(BOOLEAN, "Runs the container privileged."),
    run_as_root=Field(BOOLEAN, "Runs the agent as root."),
    ports=Field(_STRINGS, "Ports to publish, in quotes: `C`, `H:C` or `IP:H:C`, with an optional `/udp`."),
    port_presets=Field(
        list_of(suggesting(*ports.PRESET_BOUNDS)),
        "Named groups of ports to publish.",
    ),
    ports_host_ip=Field(STRING, "The host address to publish ports on."),
    ports_offset=Field(either(INTEGER, STRING), "Added to each host port."),
    capabilities=Field(list_of(STRING, unordered=True), "Linux capabilities to add."),
    labels=Field(map_of(STRING), "Labels for the container."),
)
SSH = open_record(
    host=Field(STRING, "The machine that runs build tools; `docker-host` for the Docker machine.", required=True),
    port=Field(PORT, "Its SSH port. Default: 22."),
    user=Field(STRING, "The user to log in as."),
    key_path=Field(STRING, "The private key, as an absolute path."),
    known_hosts=Field(STRING, "A known_hosts file, as an absolute path."),
    host_cwd=Field(STRING, "The working folder on that machine."),
    host_path=Field(STRING, "The PATH on that machine."),
    connect_timeout=Field(Schema("integer", minimum=1), "Seconds to wait for a connection. Default: 10."),
    control_persist=Field(Schema("integer", minimum=0), "Seconds to keep an idle connection. Default: 60."),
    max_sessions=Field(Schema("integer", minimum=1, maximum=64), "Sessions at one time. Default: 8."),
    login_shell=Field(BOOLEAN, "Runs commands in a login shell. Default: on, unless `host_path` is set."),
    probe=Field(BOOLEAN, "Tests the connection at the start. Default: on."),
    tty=Field(BOOLEAN, "Gives remote commands a terminal."),
    mount_client=Field(BOOLEAN, "Mounts the SSH client into the container. Default: on."),
    host_run=Field(BOOLEAN, "Lets the agent run commands on that machine. Default: on."),
    commands=Field(
        list_of(Schema("string", pattern=r"[A-Za-z0-9._+-]+", expects="a command name of letters, digits and `._+-`")),
        "Commands that run on that machine.",
    ),
    env_passthrough=Field(
        list_of(Schema("string", pattern=r"[A-Za-z_][A-Za-z0-9_]*", expects="a variable's name")),
        "Variables to pass along.",
    ),
    presets=Field(
        list_of(one_of(*_RUNTIMES, "dotnet", "apple", "build", "container", "vcs")), "Named groups of such commands."
    ),
)
SIDECAR = open_record(
    runtime=Field(one_of(*_RUNTIMES), "The toolchain that it serves.", required=True),
    image=Field(STRING, "Its container image.", required=True),
    port=Field(PORT, "The port that it listens on. Default: 8080."),
    command=Field(_STRINGS, "Its command."),
    env_passthrough=Field(_STRINGS, "Variables to pass along."),
    cache_volumes=Field(list_of(ANY, named_by=("target", "name")), "Volumes that keep its caches."),
    env=Field(map_of(ANY), "Its environment."),
    healthcheck=Field(map_of(ANY), "How to tell that it is ready."),
)
TOOL_BACKENDS = open_record(
    workspace_target=Field(STRING, "The volume target that sidecars share. Default: /workspace."),
    ready_timeout=Field(Schema("number", minimum=1), "Seconds to wait for sidecars. Default: 60."),
    run_as_caller_uid=Field(BOOLEAN, "Runs sidecars as the calling user. Default: on."),
    sidecars=Field(list_of(SIDECAR, named_by=("runtime",)), "One container for each toolchain."),
)
MCP_SERVER = open_record(
    name=Field(STRING, "The server's name.", required=True),
    type=Field(one_of("stdio", "http"), "How it is reached. Default: `stdio`."),
    command=Field(STRING, "The program of a stdio server."),
    args=Field(list_of(ANY), "Its arguments."),
    url=Field(STRING, "The address of an http server. Needs `type: http`."),
    headers=Field(map_of(ANY), "HTTP headers to send."),
    env=Field(map_of(ANY), "Its environment."),
)
_SERVER_IN_FILE = open_record(**{name: field for name, field in MCP_SERVER.fields.items() if name != "name"})
MCP_FILE = open_record(mcpServers=Field(map_of(_SERVER_IN_FILE), "The MCP servers, by name."))
GIT = open_record(
    token=Field(Schema("string", secret=True), "The access token."),
    author_name=Field(STRING, "The author of the agent's commits."),
    author_email=Field(STRING, "That author's address."),
)
# heretic's documentation has Kilocode and OpenCode. The source that was read does not, and may be older.
_MERGED = {
    "image": Field(STRING, "The container image.", required=True),
    "runner": Field(one_of("docker", "compose", "custom"), "What starts the container.", required=True),
    "agent_type": Field(
        one_of("claude", "aider", "copilot-cli", "kilocode-cli", "generic"), "The agent. Default: `claude`."
    ),
    "provider": Field(one_of("anthropic", "thirdparty", "copilot", "kilocode"), "Who serves the model."),
    "volumes": Field(list_of(VOLUME, named_by=("target",)), "Folders to mount."),
    "env": Field(map_of(STRING), "The container's environment. Values must be strings."),
    "workdir": Field(STRING, "The working folder in the container."),
    "command": Field(either(STRING, list_of(ANY)), "The command. A string is not split into words."),
    "interactive": Field(BOOLEAN, "Keeps standard input open. Default: on."),
    "tty": Field(BOOLEAN, "Gives the container a terminal. Default: on."),
    "extra": Field(EXTRA, "Further container options."),
    "compose": Field(
        open_record(
            services=Field(map_of(ANY), "More services. One named `agent` replaces the generated one."),
            networks=Field(map_of(ANY), "Compose networks."),
            volumes=Field(map_of(ANY), "Compose volumes."),
        ),
        "Additions to the Compose file, for `runner: compose`.",
    ),
    "ssh": Field(SSH, "Runs build tools on another machine."),
    "tool_backends": Field(TOOL_BACKENDS, "Runs build tools in sidecar containers."),
    "mcp": Field(list_of(MCP_SERVER, named_by=("name",)), "MCP servers, added after those of `mcp_file`."),
    "mcp_file": Field(_PATH, "A JSON file of MCP servers."),
    "mcp_override": Field(BOOLEAN, "Uses these MCP servers even if the project has its own."),
    "git": Field(GIT, "Git's identity and token."),
    "dind": Field(BOOLEAN, "Gives the container Docker."),
    "secrets": Field(map_of(_SECRET), "Values for `${NAME}`: each a `$VARIABLE`, a script to run, or a literal."),
    "claude_settings": Field(_LAYER, "Claude's settings, which the project's claude-settings.json is merged over."),
    "opencode_settings": Field(_PATH, "OpenCode's settings, for Kilocode."),
    "kilocode_mcp_settings": Field(_PATH, "Kilocode's MCP settings."),
}
GLOBAL = open_record(
    **_MERGED,
    name=Field(STRING, "A name to show. The profile's real name is that of its file."),
    description=Field(STRING, "What the profile is for."),
    enabled=Field(BOOLEAN, "A note for listings; heretic never enforces it."),
)
LOCAL = open_record(
    extends=Field(Schema("string", names="profile"), "Confirms which global profile this file overrides."), **_MERGED
)
TREE = open_record(
    config=Field(GLOBAL, "The merged profile."), claudeSettings=Field(CLAUDE_SETTINGS, "The merged Claude settings.")
)
