"""What heretic refuses in the merged `tool_backends`, which it looks at only if there is a sidecar."""

from merge_core.base.codes import Code
from merge_core.base.findings import Findings, Related
from merge_core.base.words import quoted
from merge_core.dialects.heretic.checks.demands import Demands
from merge_core.dialects.heretic.format import fields
from merge_core.dialects.heretic.merge.view import MergedView
from merge_core.model.doubts import Doubts, Name
from merge_core.model.tree import Write


def check_sidecars(demands: Demands, doubts: Doubts, config: MergedView) -> None:
    holder, sidecars = config.write("tool_backends", "sidecars"), config.records("tool_backends", "sidecars")
    if holder is None or not sidecars:
        return
    findings = demands.findings
    runtimes: dict[str, Write] = {}
    for sidecar in sidecars:
        runtime = _checked_runtime(demands, sidecar)
        if runtime is None:
            continue
        first = runtimes.setdefault(runtime.value.label, runtime)
        if first is not runtime:
            cause = f"Another sidecar serves {quoted(runtime.value.label)}"
            findings.add(Code.INVALID_FIELD, runtime.value_span, cause, related=[Related(first.span, "the other one")])
    demands.in_range(config.write("tool_backends", "ready_timeout"), fields.TOOL_BACKENDS.under("ready_timeout"))
    if doubts.may_report(Name("field", "volumes")):
        _check_workspace_volume(findings, config, holder)
    if config.text("runner") == "custom":
        findings.add(Code.INVALID_FIELD, holder.span, "Sidecars cannot be used with `runner: custom`")
    if config.map("ssh"):
        cause = "Both sidecars and `ssh` offer to run build tools, and heretic warns of that"
        findings.add(Code.INVALID_FIELD, holder.span, cause, severity="warning")


def _checked_runtime(demands: Demands, sidecar: MergedView) -> Write | None:
    """Checks one sidecar, and gives its runtime if that is known and valid."""
    if not demands.conforming(sidecar.write(), fields.SIDECAR):
        return None
    demands.required(sidecar, "image")
    demands.in_range(sidecar.write("port"), fields.PORT)
    runtime = demands.required(sidecar, "runtime")
    return runtime if demands.conforming(runtime, fields.SIDECAR.under("runtime")) else None


def _check_workspace_volume(findings: Findings, config: MergedView, sidecars: Write) -> None:
    volumes = config.write("volumes")
    if volumes and volumes.kind != "list":
        return
    wanted = config.text("tool_backends", "workspace_target") or "/workspace"
    if "${" in wanted:
        return
    for volume in config.records("volumes"):
        target = volume.write("target")
        # A volume that is refused for its form may be the very one.
        if target is None or target.value.label == wanted or "${" in target.value.label:
            return
    cause = f"Sidecars need a volume with the target {quoted(wanted)}"
    if volumes and volumes.layer.rank > sidecars.layer.rank:
        advice, related = "A local `volumes` replaces the whole global list.", [Related(sidecars.span, "sidecars")]
        findings.add(Code.INVALID_FIELD, volumes.span, cause, advice, related=related)
    else:
        findings.add(Code.INVALID_FIELD, sidecars.span, cause)
