"""The schema of Claude's settings, as far as it is known. Claude gains keys often, so an unknown key may be valid."""

from merge_core.model.schema import ANY, BOOLEAN, NUMBER, STRING, Field, Schema, list_of, map_of, open_record

_RULES = list_of(STRING, unordered=True)

PERMISSIONS = open_record(
    allow=Field(_RULES, "What Claude may do without asking."),
    ask=Field(_RULES, "What Claude must ask about first."),
    deny=Field(_RULES, "What Claude may never do."),
    additionalDirectories=Field(_RULES, "Further folders that Claude may work in."),
    defaultMode=Field(
        Schema("string", choices=("default", "acceptEdits", "plan", "bypassPermissions"), pattern="(?s).*"),
        "The permission mode that a session starts in.",
    ),
    disableBypassPermissionsMode=Field(STRING, "`disable` forbids the mode that skips all checks."),
)
HOOK = open_record(
    type=Field(Schema("string", choices=("command", "prompt"), pattern="(?s).*"), "What kind of hook it is."),
    command=Field(STRING, "The shell command to run."),
    prompt=Field(STRING, "The question to put to a model."),
    timeout=Field(NUMBER, "Seconds to wait for it."),
)
HOOK_GROUP = open_record(
    matcher=Field(STRING, "A pattern for the tools, or other subjects of the event, that these hooks are for."),
    hooks=Field(list_of(HOOK), "The hooks to run."),
)
HOOK_EVENT = list_of(HOOK_GROUP, named_by=("matcher",))
HOOKS = open_record(
    PreToolUse=Field(HOOK_EVENT, "Before a tool is used."),
    PostToolUse=Field(HOOK_EVENT, "After a tool has been used."),
    PostToolUseFailure=Field(HOOK_EVENT, "After a tool has failed."),
    PermissionRequest=Field(HOOK_EVENT, "When Claude asks for a permission."),
    UserPromptSubmit=Field(HOOK_EVENT, "When the user sends a prompt."),
    Notification=Field(HOOK_EVENT, "When Claude sends a notification."),
    Stop=Field(HOOK_EVENT, "When Claude has finished answering."),
    SubagentStart=Field(HOOK_EVENT, "When a subagent starts."),
    SubagentStop=Field(HOOK_EVENT, "When a subagent has finished."),
    PreCompact=Field(HOOK_EVENT, "Before the conversation is compacted."),
    SessionStart=Field(HOOK_EVENT, "When a session starts or resumes."),
    SessionEnd=Field(HOOK_EVENT, "When a session ends."),
)
_SERVERS = list_of(ANY, named_by=("serverName", "serverUrl"), unordered=True)

CLAUDE_SETTINGS = open_record(
    permissions=Field(PERMISSIONS, "Claude's permission rules."),
    env=Field(map_of(STRING), "Environment variables for each session."),
    hooks=Field(HOOKS, "What to run on each kind of event."),
    model=Field(STRING, "The model to use."),
    apiKeyHelper=Field(STRING, "A command that prints the API key."),
    allowedTools=Field(_RULES, "Tools that need no permission, as heretic's template lists them."),
    enabledMcpjsonServers=Field(_RULES, "The servers of .mcp.json to approve."),
    disabledMcpjsonServers=Field(_RULES, "The servers of .mcp.json to reject."),
    enableAllProjectMcpServers=Field(BOOLEAN, "Approves every server of .mcp.json."),
    allowedMcpServers=Field(_SERVERS, "The only MCP servers that may be set up."),
    deniedMcpServers=Field(_SERVERS, "MCP servers that may not be set up."),
    disableAllHooks=Field(BOOLEAN, "Switches all hooks off."),
    includeCoAuthoredBy=Field(BOOLEAN, "Names Claude as a co-author of its commits."),
    cleanupPeriodDays=Field(NUMBER, "How many days transcripts are kept."),
    outputStyle=Field(STRING, "The style of Claude's answers."),
    statusLine=Field(ANY, "What makes the status line."),
    enabledPlugins=Field(ANY, "Which plugins are on."),
    sandbox=Field(ANY, "How commands are isolated."),
)
