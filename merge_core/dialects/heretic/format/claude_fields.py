"""The schemas of a profile's JSON files. Claude gains settings often, so an unknown key may be valid."""

from merge_core.model.schema import ANY, BOOLEAN, NUMBER, STRING, Field, Schema, list_of, map_of, open_record


def one_of(*values: str) -> Schema:
    return Schema("string", choices=values)


def suggesting(*values: str, expects: str = "a string") -> Schema:
    """Return the schema of any string, for which completion offers these values."""
    return Schema("string", choices=values, pattern="(?s).*", expects=expects)


TOOLS = (
    *("Bash", "Read", "Edit", "Write", "Glob", "Grep", "WebFetch", "WebSearch", "Agent", "Skill", "NotebookEdit"),
    *("PowerShell", "Monitor", "LSP", "TodoWrite", "ExitPlanMode"),
)
# The key that each type of hook needs beside `type`.
HOOK_TYPES = {
    "command": ("command",),
    "prompt": ("prompt",),
    "agent": ("prompt",),
    "http": ("url",),
    "mcp_tool": ("server", "tool"),
}
# The events whose `matcher` is tested on the name of a tool.
TOOL_EVENTS = {
    "PreToolUse": "Before a tool is used.",
    "PostToolUse": "After a tool has been used.",
    "PostToolUseFailure": "After a tool has failed.",
    "PermissionRequest": "When Claude asks for a permission.",
    "PermissionDenied": "When `auto` mode refuses the use of a tool.",
}
_OTHER_EVENTS = {
    "UserPromptSubmit": "When the user sends a prompt.",
    "Notification": "When Claude sends a notification.",
    "Stop": "When Claude has finished answering.",
    "StopFailure": "When an API error ends an answer.",
    "SubagentStart": "When a subagent starts.",
    "SubagentStop": "When a subagent has finished.",
    "PreCompact": "Before the conversation is compacted.",
    "PostCompact": "After the conversation has been compacted.",
    "SessionStart": "When a session starts or resumes.",
    "SessionEnd": "When a session ends.",
    "TaskCreated": "When a task is created.",
    "TaskCompleted": "When a task is marked as done.",
    "ConfigChange": "When a settings file changes during a session.",
    "FileChanged": "When a watched file changes.",
    "CwdChanged": "When the working folder changes.",
}

_NAMES = list_of(STRING, unordered=True)
RULE = suggesting(*TOOLS, expects="a rule such as `Bash(make test)`")
_RULES = list_of(RULE, unordered=True)
_NO_AUTO_MODE = Field(one_of("disable"), "Forbids the mode `auto`.")

PERMISSIONS = open_record(
    allow=Field(_RULES, "What Claude may do without asking."),
    ask=Field(_RULES, "What Claude must ask about first."),
    deny=Field(_RULES, "What Claude may never do."),
    additionalDirectories=Field(_NAMES, "Further folders that Claude may work in."),
    defaultMode=Field(
        one_of("default", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions", "manual", "delegate"),
        "The permission mode that a session starts in.",
    ),
    disableBypassPermissionsMode=Field(one_of("disable"), "Forbids the mode that skips all checks."),
    disableAutoMode=_NO_AUTO_MODE,
)
HOOK = open_record(
    type=Field(one_of(*HOOK_TYPES), "What kind of hook it is."),
    command=Field(STRING, "The shell command of a `command` hook."),
    args=Field(list_of(STRING), "Arguments with which the command is started directly, without a shell."),
    prompt=Field(STRING, "The question that a `prompt` or `agent` hook puts to a model."),
    url=Field(STRING, "The address to which an `http` hook posts the event."),
    headers=Field(map_of(STRING), "The headers of that request."),
    server=Field(STRING, "The MCP server of an `mcp_tool` hook."),
    tool=Field(STRING, "The tool to call on that server."),
    input=Field(map_of(ANY), "The arguments of that tool."),
    model=Field(STRING, "The model of a `prompt` or `agent` hook."),
    timeout=Field(NUMBER, "Seconds to wait for it."),
    statusMessage=Field(STRING, "What to show while it runs."),
    **{
        "if": Field(RULE, "A permission rule that a tool call must match for the hook to run."),
        "async": Field(BOOLEAN, "Runs the command in the background."),
    },
)
HOOK_GROUP = open_record(
    matcher=Field(STRING, "A pattern for the tools, or other subjects of the event, that these hooks are for."),
    hooks=Field(list_of(HOOK), "The hooks to run."),
)
HOOK_EVENT = list_of(HOOK_GROUP, named_by=("matcher",))
HOOKS = open_record(**{name: Field(HOOK_EVENT, when) for name, when in (TOOL_EVENTS | _OTHER_EVENTS).items()})
_SERVERS = list_of(ANY, named_by=("serverName", "serverUrl"), unordered=True)
_STATUS_LINE = open_record(
    type=Field(one_of("command"), "What makes the line."),
    command=Field(STRING, "The shell command that prints it."),
)
_SANDBOX = open_record(
    enabled=Field(BOOLEAN, "Runs shell commands in a sandbox."),
    autoAllowBashIfSandboxed=Field(BOOLEAN, "Runs them there without asking."),
    allowUnsandboxedCommands=Field(BOOLEAN, "Lets Claude ask to run a command outside it."),
    excludedCommands=Field(_NAMES, "Commands that always run outside it."),
    filesystem=Field(map_of(ANY), "The paths that commands may read and write."),
    network=Field(map_of(ANY), "The hosts that commands may reach."),
)

CLAUDE_SETTINGS = open_record(
    permissions=Field(PERMISSIONS, "Claude's permission rules."),
    env=Field(map_of(STRING), "Environment variables for each session."),
    hooks=Field(HOOKS, "What to run on each kind of event."),
    model=Field(STRING, "The model to use."),
    effortLevel=Field(suggesting("low", "medium", "high", "xhigh"), "How much the model reasons."),
    alwaysThinkingEnabled=Field(BOOLEAN, "Switches extended thinking on by default."),
    language=Field(STRING, "The language of Claude's answers."),
    apiKeyHelper=Field(STRING, "A command that prints the API key."),
    enabledMcpjsonServers=Field(_NAMES, "The servers of .mcp.json to approve."),
    disabledMcpjsonServers=Field(_NAMES, "The servers of .mcp.json to reject."),
    enableAllProjectMcpServers=Field(BOOLEAN, "Approves every server of .mcp.json."),
    allowedMcpServers=Field(_SERVERS, "The only MCP servers that may be set up."),
    deniedMcpServers=Field(_SERVERS, "MCP servers that may not be set up."),
    disableAllHooks=Field(BOOLEAN, "Switches all hooks off."),
    disableAutoMode=_NO_AUTO_MODE,
    attribution=Field(map_of(ANY), "What Claude adds to its commits and pull requests."),
    includeCoAuthoredBy=Field(BOOLEAN, "Names Claude as a co-author of its commits."),
    cleanupPeriodDays=Field(NUMBER, "How many days transcripts are kept."),
    outputStyle=Field(STRING, "The style of Claude's answers."),
    statusLine=Field(_STATUS_LINE, "What makes the status line."),
    enabledPlugins=Field(ANY, "Which plugins are on."),
    sandbox=Field(_SANDBOX, "How commands are isolated."),
)
