"""Image Customizer's rules beyond types and choices, with a file for each section. Importing a file registers them."""

from merge_core.dialects.customizer.rules import (  # noqa: F401
    contradictions,
    disks,
    files,
    filesystems,
    inputs,
    outputs,
    overlays,
    previews,
    storage,
    system,
    verity,
)
from merge_core.dialects.customizer.rules.registry import RULES

__all__ = ["RULES"]
