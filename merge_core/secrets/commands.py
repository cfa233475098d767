"""Credentials that their place in a command line gives away."""

import re
from collections.abc import Iterator

from merge_core.secrets.names import names_credential
from merge_core.secrets.values import ARGUMENT, NAME, QUOTE, Range, captured, captured_by

# The group is a name, and the next argument its value.
_NAMES_BEFORE_VALUE = (
    r"(?<![\w.-])(--?[A-Za-z][\w.-]{1,100}+)[ \t]++",
    rf"""{QUOTE}(--?[A-Za-z][\w.-]{{1,100}}+){QUOTE},\s*+""",  # a list of arguments, as JSON
    rf"\b(?:set|setx|setenv|ENV|config(?! set))[ \t]++(?:-[\w-]{{1,20}}[ \t]++)?(?:\S{{1,200}}:)?({NAME})[ \t]++",
)
_USER_AND_PASSWORD = r"""(?<![\w-])(?:-[a-zA-Z]{0,5}[uU]|--(?:proxy-)?user)[ =]?["']?([\w.@\\${}-]++)[:%,]([^\s"']++)"""
_USUAL_GROUPS = ("root", "staff", "users", "wheel", "nogroup", "docker")

_THEN = r"\b[^\n|;&]{0,200}?[ \t]"  # more of the same command
_FLAGS = r"(?:[ \t]+-\S++){0,5}"
_ECHO = r"\b(?:echo|printf)[ \t]++(?:(?:-[ne]|.%s.)[ \t]++)?"
_INTO = r"""["']?[ \t]*\|[^\n|;&]{0,200}?"""
# These mean a password only to certain programs.
_OF_PROGRAMS = (
    rf"\b(?:mysql\w*|mariadb|7z){_THEN}-p{ARGUMENT}",
    rf"\bsshpass[ \t]+-p[ \t]*{ARGUMENT}",
    rf"\b(?:cqlsh|login|mongo\w*|twine|unlock-keychain|useradd|usermod){_THEN}-p[ \t]+{ARGUMENT}",
    rf"\bredis-cli{_THEN}-a[ \t]+{ARGUMENT}",
    rf"\b(?:sqlcmd|zip|unzip|mosquitto_[ps]ub|ipmitool){_THEN}-P[ \t]+{ARGUMENT}",
    rf"\bssh-keygen{_THEN}-[NP][ \t]+{ARGUMENT}",
    rf"\b(?:nuget push|openssl enc){_THEN}-k[ \t]+{ARGUMENT}",
    rf"\bsecret set{_THEN}(?:-b|--body|--value)[ \t]+{ARGUMENT}",
    rf"\bcurl{_THEN}-b[ \t]+[\"']?[\w.-]++=([^\s\"']++)",
    rf"\bnmcli{_THEN}password[ \t]+{ARGUMENT}",
    rf"\b(?:wpa_passphrase|add_user|change_password|net user)[ \t]+\S++[ \t]+(?!/){ARGUMENT}",
    rf"\bmc alias set(?:[ \t]+\S++){{3}}[ \t]+{ARGUMENT}",
    r"\bsqlplus[ \t]+\w+/([^\s@]++)",
    rf"\bldap\w+{_THEN}-w[ \t]+{ARGUMENT}",
    rf"\bhttps?(?=[ \t]){_THEN}-a[ \t]+[\w.@-]++:{ARGUMENT}",
    rf"\bhtpasswd[ \t]+-\w*b\w*[ \t]+\S++[ \t]+\S++[ \t]+{ARGUMENT}",
    rf"\b(?:vault login|openssl passwd|mkpasswd|rootpw|add-authtoken|ConvertTo-SecureString){_FLAGS}[ \t]+{ARGUMENT}",
    rf"{_ECHO}{ARGUMENT}{_INTO}(?:--password-stdin|--passphrase-fd|--with-token|\bpasswd|sudo -S|cryptsetup)",
    r"""(?<![\w.-])[\w.-]++:([^\s"'|]{1,200}+)["']?[ \t]*\|[ \t]*(?:sudo )?chpasswd""",
    r"""\bchpasswd[ \t]*(?:-e[ \t]*)?<<<[ \t]*["']?[\w.-]++:([^\s"']++)""",
)


def in_commands(text: str) -> Iterator[Range]:
    for pattern in _NAMES_BEFORE_VALUE:
        for name in re.finditer(pattern, text):
            if names_credential(name[1]) and (argument := re.compile(ARGUMENT).match(text, name.end())):
                yield captured(argument)
    for pair in re.finditer(_USER_AND_PASSWORD, text):
        if not _is_user_and_group(pair[1], pair[2]) or "curl" in text:
            yield pair.span(2)
    yield from captured_by(_OF_PROGRAMS, text)


def _is_user_and_group(first: str, second: str) -> bool:
    """To Docker, `-u` gives those."""
    return first.isdigit() or first == second or second in _USUAL_GROUPS
