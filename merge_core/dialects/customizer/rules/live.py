"""`pxe`. All that `iso` has is shared with other sections."""

import re

from merge_core.dialects.customizer.rules.registry import rule
from merge_core.dialects.customizer.rules.reporting import Fault, clash, exclusive, must
from merge_core.dialects.customizer.schema.outputs import PXE
from merge_core.dialects.customizer.view.values import Part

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


@rule(PXE)
def urls_can_be_downloaded(pxe: Part) -> None:
    # A URL can hold a password, so it is not repeated.
    for key in _URL_KEYS:
        must(
            pxe[key],
            lambda text: text.startswith(_PROTOCOLS),
            "start with `http://`, `https://`, `ftp://`, `tftp://` or `nfs://`",
            may_show=False,
        )
        must(
            pxe[key],
            lambda text: re.fullmatch(_URL, text),
            "be a valid URL",
            "Check its host, its port and each `%`.",
            may_show=False,
        )


@rule(PXE)
def has_one_url_and_only_for_bootstrap(pxe: Part) -> None:
    base_url, file_url = pxe[_URL_KEYS[0]], pxe[_URL_KEYS[1]]
    kind = pxe["initramfsType"]
    full_os = kind.equals("full-os")
    for url in (base_url, file_url):
        fault = Fault(
            "A `full-os` initramfs downloads nothing, so it takes no bootstrap URL",
            "Use `initramfsType: bootstrap`, or leave the URL out.",
        )
        clash(kind, url, full_os & url.given, fault)
    exclusive(base_url, file_url, base_url.given & file_url.given & (pxe.within ^ full_os))
