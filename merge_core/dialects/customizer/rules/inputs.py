"""Rules for `input.image`. Flags may overrule it, but it is validated all the same."""

import re
from itertools import combinations

from merge_core.dialects.customizer.rules.outputs import HOST
from merge_core.dialects.customizer.rules.registry import rule
from merge_core.dialects.customizer.rules.reporting import report_both_given, require, require_text
from merge_core.dialects.customizer.schema.inputs import AZURE_LINUX_IMAGE, INPUT_IMAGE, OCI_IMAGE
from merge_core.dialects.customizer.view.values import ConfigValue

_SEGMENT = r"[a-z0-9]+(?:(?:\.|__?|-+)[a-z0-9]+)*"
_TAG = r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,127}"
_DIGEST = r"sha256:[0-9a-f]{64}|sha384:[0-9a-f]{96}|sha512:[0-9a-f]{128}"
# Before a digest, the tag is not looked at. After `:` or `@` there may be nothing.
_REFERENCE = rf"(?=[^/%]+/){HOST}/{_SEGMENT}(?:/{_SEGMENT})*(?::(?:{_TAG})?|(?::[^@]*)?@(?:{_DIGEST})?)?"


@rule(INPUT_IMAGE)
def has_one_source(image: ConfigValue) -> None:
    sources = {"path": image["path"].given, "oci": image["oci"].present, "azureLinux": image["azureLinux"].present}
    for first, second in combinations(sources, 2):
        report_both_given(image[first], image[second], sources[first] & sources[second])


@rule(OCI_IMAGE)
def uri_is_a_reference(oci: ConfigValue) -> None:
    as_text = oci.only(oci.within ^ oci.maps)
    for uri in (as_text, oci.only(oci.maps)["uri"]):
        require(uri)
        require_text(
            uri,
            lambda text: re.fullmatch(_REFERENCE, text),
            "be a reference such as `registry.example/team/os:3.0`",
            "It has no scheme and no login, and the repository's name is in lower case.",
            show_value=False,
        )


@rule(AZURE_LINUX_IMAGE)
def names_a_variant_and_a_version(image: ConfigValue) -> None:
    require(image["variant"])
    require_text(
        image["variant"], lambda text: re.fullmatch(_SEGMENT, text), "be a name in lower case, such as `minimal-os`"
    )
    require(image["version"])
