"""How earlier releases of Image Customizer differ from the one that is described."""

from merge_core.base.codes import Severity
from merge_core.dialects.customizer.invocation import Invocation, Version
from merge_core.dialects.customizer.schema import VERSION
from merge_core.model.tree import Slot

DESCRIBED = VERSION.partition("+")[0]
# Before this one the config changed from release to release.
FIRST_STABLE = (1, 0)

# Each with the last release that had it.
_RETIRED_KEYS = {("uki", "kernels"): (1, 1)}
_RETIRED_ITEMS = {
    ("items", "systemd-boot"): (1, 2),
    ("items", "uki-addons"): (1, 3),
    ("previewFeatures", "fedora-42"): (1, 4),
    ("previewFeatures", "ubuntu-22.04"): (1, 4),
    ("previewFeatures", "ubuntu-24.04"): (1, 4),
    ("previewFeatures", "azure-container-linux-3"): (1, 4),
}


def format_version(version: Version) -> str:
    return f"{version[0]}.{version[1]}"


def last_with_key(slot: Slot) -> Version | None:
    return _RETIRED_KEYS.get((_holder_name(slot), slot.name or ""))


def last_with_value(slot: Slot, text: str) -> Version | None:
    return _RETIRED_ITEMS.get((_holder_name(slot), text))


def _holder_name(slot: Slot) -> str:
    return (slot.parent.name or "") if slot.parent else ""


def severity_of_retired(invocation: Invocation, last: Version) -> Severity | None:
    """Return how grave a retired key or value is, or None if the pinned release still has it."""
    if invocation.version is None:
        return "info"
    return "warning" if invocation.version > last else None
