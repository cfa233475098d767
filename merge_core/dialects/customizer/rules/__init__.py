"""Image Customizer's rules beyond types and choices, with a file for each section.

Importing a file registers its rules. `storage` imports those of `filesystems` and `verity`.
"""

from merge_core.dialects.customizer.rules import contradictions, disks, outputs, previews, storage, system  # noqa: F401
