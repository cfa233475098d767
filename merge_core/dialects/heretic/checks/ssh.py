"""What heretic refuses in the merged `ssh`."""

from merge_core.base.words import quoted
from merge_core.dialects.heretic.checks.demands import Demands
from merge_core.dialects.heretic.format import fields
from merge_core.dialects.heretic.format.javascript import to_string
from merge_core.dialects.heretic.format.variables import without_variables
from merge_core.dialects.heretic.merge.view import MergedView
from merge_core.model.conform import takes_text
from merge_core.model.shapes import STRING
from merge_core.model.tree import Write
from merge_core.syntax.nodes import is_null, string_of

_BANNED_COMMANDS = {
    *("aider", "bash", "claude", "copilot", "dash", "env", "exec", "fish", "gemini", "heretic-cli", "nohup"),
    *("opencode", "scp", "sftp", "sh", "sidecar-exec", "ssh", "ssh-add", "ssh-agent", "ssh-exec", "su", "sudo"),
    *("timeout", "zsh"),
}


def check_ssh(demands: Demands, config: MergedView) -> None:
    ssh = config.map("ssh")
    if ssh is None:
        return
    demands.required(ssh, "host")
    demands.in_range(ssh.write("port"), fields.PORT)
    for name in ("connect_timeout", "control_persist", "max_sessions"):
        demands.conforming(ssh.write(name), fields.SSH.under(name))
    for name in ("key_path", "known_hosts"):
        demands.conforming(ssh.write(name), STRING)
        demands.absolute(ssh.write(name))
    for name in ("presets", "commands", "env_passthrough"):
        write = ssh.write(name)
        if write and write.kind != "list" and not _passes_for_list(write, name, config.text("runner")):
            demands.conforming(write, fields.SSH.under(name))
        for item in ssh.items(name):
            _check_item(demands, item, name)


def _passes_for_list(write: Write, name: str, runner: str | None) -> bool:
    """heretic loops over the value. That skips null, takes a string's characters, and crashes on all else."""
    text = string_of(write.value)
    if text is None:
        return is_null(write.value)
    characters = without_variables(text)
    # The runners that set up ssh join this list, and crash on a string.
    if name == "env_passthrough" and characters and runner != "custom":
        return False
    return all(takes_text(fields.SSH.under(name).under(None), char) for char in characters)


def _check_item(demands: Demands, item: Write, name: str) -> None:
    shape = fields.SSH.under(name).under(None)
    # A pattern is tested on any value's text, so `123` will do as a command, but not as a variable's name.
    if not shape.pattern or not takes_text(shape, to_string(item.value)):
        demands.conforming(item, shape)
    elif name == "commands" and string_of(item.value) in _BANNED_COMMANDS:
        demands.refuse(item, f"heretic does not let {quoted(item.value.label)} run over ssh")
