"""Rules for `input`, `output`, `pxe` and `baseConfigs`. Flags may overrule a value, but it is validated anyway."""

import re
from itertools import combinations

from merge_core.dialects.customizer.rules.reporting import (
    Problem,
    report_both_given,
    report_conflict,
    require,
    require_text,
    rule,
)
from merge_core.dialects.customizer.schema import BASE_CONFIG
from merge_core.dialects.customizer.schema.inputs import AZURE_LINUX_IMAGE, INPUT_IMAGE, OCI_IMAGE
from merge_core.dialects.customizer.schema.outputs import ARTIFACTS, PXE
from merge_core.dialects.customizer.view.values import ConfigValue

_URL_KEYS = ("bootstrapBaseUrl", "bootstrapFileUrl")
_PROTOCOLS = ("ftp://", "http://", "https://", "nfs://", "tftp://")

# What Go's URL parser takes. These are compiled when first used, as few configs have a URL.
_ESCAPE = "%[0-9a-fA-F]{2}"
_USER = rf"(?:[A-Za-z0-9._:~!$&'()*+,;=@-]|{_ESCAPE})*@"
_HOST_CHARACTER = r"""(?:[A-Za-z0-9._~!$&'()*+,;=\]<>"-]|[^\x00-\x7f]|%[89a-fA-F][0-9a-fA-F]|%25)"""
_IPV6 = r"\[[0-9a-fA-F.]*:[0-9a-fA-F:.]*(?:%25[^\]/]+)?\]"
HOST = rf"(?:{_IPV6}(?::[0-9]*)?|{_HOST_CHARACTER}*|(?:{_HOST_CHARACTER}|:)*:[0-9]*)"
_PATH = rf"/(?:[^%?#\x00-\x1f\x7f]|{_ESCAPE})*"
_URL = rf"[a-z]+://(?:{_USER})?{HOST}(?:{_PATH})?(?:\?[^#\x00-\x1f\x7f]*)?(?:#(?:[^%]|{_ESCAPE})*)?"

_SEGMENT = r"[a-z0-9]+(?:(?:\.|__?|-+)[a-z0-9]+)*"
_TAG = r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,127}"
_DIGEST = r"sha256:[0-9a-f]{64}|sha384:[0-9a-f]{96}|sha512:[0-9a-f]{128}"
# Before a digest, the tag is not looked at. After `:` or `@` there may be nothing.
_REFERENCE = rf"(?=[^/%]+/){HOST}/{_SEGMENT}(?:/{_SEGMENT})*(?::(?:{_TAG})?|(?::[^@]*)?@(?:{_DIGEST})?)?"


@rule(ARTIFACTS)
def artifacts_are_complete(artifacts: ConfigValue) -> None:
    require(artifacts["items"])
    if "output.artifacts.path" not in artifacts.context.invocation.generated_keys:
        require(artifacts["path"])


@rule(BASE_CONFIG)
def base_config_has_a_path(base: ConfigValue) -> None:
    require(base["path"])
    require_text(base["path"], str.strip, "not be blank", show_value=False)


@rule(PXE)
def urls_can_be_downloaded(pxe: ConfigValue) -> None:
    # A URL can hold a password, so it is not repeated.
    for key in _URL_KEYS:
        require_text(
            pxe[key],
            lambda text: text.startswith(_PROTOCOLS),
            "start with `http://`, `https://`, `ftp://`, `tftp://` or `nfs://`",
            show_value=False,
        )
        require_text(
            pxe[key],
            lambda text: re.fullmatch(_URL, text),
            "be a valid URL",
            "Check its host, its port and each `%`.",
            show_value=False,
        )


@rule(PXE)
def has_one_url_and_only_for_bootstrap(pxe: ConfigValue) -> None:
    base_url, file_url = pxe[_URL_KEYS[0]], pxe[_URL_KEYS[1]]
    kind = pxe["initramfsType"]
    full_os = kind.equals("full-os")
    for url in (base_url, file_url):
        problem = Problem(
            "A `full-os` initramfs downloads nothing, so it takes no bootstrap URL",
            "Use `initramfsType: bootstrap`, or leave the URL out.",
        )
        report_conflict(kind, url, full_os & url.given, problem)
    report_both_given(base_url, file_url, base_url.given & file_url.given & (pxe.within ^ full_os))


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
