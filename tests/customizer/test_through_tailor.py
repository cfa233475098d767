"""What tailor adds, strips and passes, and the release that a workspace pins."""

import pytest

from tests.support.configs import apply_fix, grave

HEAD = "name: demo\nbase: {path: base.img}\n"
MANIFEST = """\
schemaVersion: 1
previewFeatures: [signing]
signing: {default: test, profiles: {test: {backend: local-test-ca}}}
toolchains: {default: ic, entries: [{name: ic, container: registry.example/ic, tag: %s}]}
"""
ARTIFACTS = "previewFeatures: [output-artifacts], output: {artifacts: {items: [%s]}}"
NO_MANAGER = "previewFeatures: [remove-package-manager], os: {packages: {removePackageManager: true}}"
SIGNATURE = (
    "storage: {verity: [{id: v, name: usr, hashSignaturePath: /boot/s,"
    " dataDevice: {idType: part-label, id: a}, hashDevice: {idType: part-label, id: b}}]}"
)


def diagnostics(project, text, tag="latest"):
    project.put("tailor.yaml", MANIFEST % tag)
    project.put("demo/image.yaml", text if text.startswith("name") else HEAD + text)
    return project.diagnostics()


@pytest.mark.parametrize(
    ("text", "underlined"),
    [
        ("name: demo\nbase: {oci: {uri: r.example/a}}\n", "oci"),
        ("name: demo\nbase: {azureLinux: {version: '3.0', variant: a}}\nconfig: {os: {hostname: a}}\n", "azureLinux"),
        ("toolsDir: {source: {container: r.example/a}}\n", "toolsDir"),
        ("outputs: [{format: cosi, cosiCompressionLevel: 23}]\n", "23"),
        ("signing: true\n", "true"),
        (f"outputArtifacts: strip\nconfig: {{{ARTIFACTS % 'shim'}, {SIGNATURE}}}\n", "/boot/s"),
        (f"outputs: [{{format: iso}}]\nconfig: {{{NO_MANAGER}}}\n", "true"),
        (f"config: {{{NO_MANAGER}}}\n", "true"),
        ("extraParams: [{param: --package-snapshot-time, value: '2025-01-01'}]\n", "--package-snapshot-time"),
    ],
)
def test_what_fails_later(project, text, underlined):
    [found] = grave(diagnostics(project, text))
    assert (found.code, found.severity, found.span.text) == ("config-fails-later", "warning", underlined)


def test_a_registry_base_gets_its_feature(project):
    [found] = diagnostics(project, "name: demo\nbase: {oci: {uri: r.example/a}}\n")
    apply_fix(project, found)
    assert project.diagnostics() == []
    assert project.render()[0]["config"] == {"previewFeatures": ["input-image-oci"]}


@pytest.mark.parametrize(
    "text",
    [
        f"config: {{{ARTIFACTS % 'shim'}}}\n",
        "config: {previewFeatures: [output-artifacts], output: {artifacts: {items: [shim], path: [1]}}}\n",
        f"outputArtifacts: strip\nconfig: {{{ARTIFACTS % 'nonsense'}}}\n",
        f"outputs: [{{format: vhd}}]\nconfig: {{{NO_MANAGER}, output: {{image: {{format: iso}}}}}}\n",
        "signing: true\nconfig: {previewFeatures: [output-artifacts, remove-package-manager],"
        " output: {artifacts: {items: [shim]}}, os: {packages: {removePackageManager: true}}}\n",
        "operation: convert\noutputs: [{format: vhd}]\nconfig: {os: {hostname: a_b}, storage: {bootType: efi}}\n",
    ],
)
def test_what_tailor_makes_harmless(project, text):
    assert grave(diagnostics(project, text)) == []


def test_a_path_that_only_the_build_knows(project):
    project.put("maker/image.yaml", "name: maker\nbase: {path: a.img}\noutputs: [{format: raw}]\n")
    text = """inputs: [{name: made, image: maker, output: raw}]
config:
  os:
    overlays: [{mountPoint: /a, upperDir: "${inputs.made}", workDir: "${inputs.made}/../work"}]
    additionalFiles: [{source: "${inputs.made}", destination: /a}]
"""
    assert grave(diagnostics(project, text)) == []


def test_tailor_writes_numbers_anew(project):
    [found] = diagnostics(project, "config: {input: {image: {azureLinux: {variant: a, version: 3e0}}, path: ~}}\n")
    assert found.span.text == "path"
    text = "config: {os: {additionalFiles: [{content: a, destination: /a, permissions: 0o644}]}}\n"
    assert diagnostics(project, text) == []  # as 420


KERNELS = "config: {previewFeatures: [uki], os: {uki: {kernels: auto}}}\n"
LOADER = f"config: {{{ARTIFACTS % 'systemd-boot'}}}\n"
MISSPELT = "config: {previewFeatures: [ukis]}\n"
OCI = "name: demo\nbase: {oci: {uri: r.example/a}}\n"


@pytest.mark.parametrize(
    ("text", "tag", "severities"),
    [
        (KERNELS, "1.1.0", []),
        (KERNELS, "1.2.0", ["warning"]),
        (KERNELS, "latest", ["info"]),
        (LOADER, "1.2.0-1", []),
        (LOADER, "1.6", ["warning"]),
        (MISSPELT, "1.1.0", ["info"]),
        (MISSPELT, "1.2.0", ["warning"]),
        (OCI, "1.0.0", []),
        ("config: {storage: {bootType: efi}}\n", "0.19.0", ["info"]),
        ("config: {storage: {bootType: efi}}\n", "1.0.0", ["warning"]),
        ("config: {previewFeatures: [teleport], os: {teleport: true}}\n", "latest", ["info", "info"]),
    ],
)
def test_other_releases(project, text, tag, severities):
    assert [found.severity for found in diagnostics(project, text, tag)] == severities
