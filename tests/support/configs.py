"""Valid Image Customizer configs for tests to break, and ways to look at the warnings."""

from merge_core.ide.actions import actions, verified_edits
from merge_core.workspace.workspace import Workspace

CODES = ("unknown-config-key", "invalid-config-value", "invalid-config", "config-fails-later", "config-contradiction")

DISK = """\
bootType: efi
disks:
  - partitionTableType: gpt
    maxSize: 8G
    partitions:
      - {id: esp, type: esp, size: 64M}
      - {id: root, size: 4G}
      - {id: data, size: 1G}
filesystems:
  - {deviceId: esp, type: fat32, mountPoint: /boot/efi}
  - {deviceId: root, type: ext4, mountPoint: /}
"""
IMAGE = f"""\
== disk.yaml
{DISK}== image.yaml
config:
  storage: {{$include: disk.yaml}}
  os:
    bootloader: {{resetType: hard-reset}}
    packages: {{install: [vim, curl]}}
    services: {{enable: [sshd]}}
    users: [{{name: ann, uid: 1000}}]
    additionalFiles: [{{content: a, destination: /etc/a}}]
"""


def plain_analysis(project, text):
    project.put("plain.yaml", text)
    workspace = Workspace()
    return workspace.analysis(workspace.plain_config(str(project.path("plain.yaml"))))


def grave(diagnostics):
    return [found for found in diagnostics if found.severity in ("error", "warning")]


def apply_fix(project, diagnostic):
    """Applies the preferred fix, after its trial, and returns its title."""
    session, span = project.session(), diagnostic.span
    offered = actions(session, span.path, span.start, span.start)
    [action] = [action for action in offered if action.preferred and action.diagnostic.cause == diagnostic.cause]
    project.apply(verified_edits(session, action))
    return action.fix.title
