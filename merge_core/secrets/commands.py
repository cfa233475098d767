"""Credentials that their place in a command line gives away."""

import re
from collections.abc import Iterator

from merge_core.secrets.names import names_credential, names_credential_file
from merge_core.secrets.values import ARGUMENT, BLANK, NAME, QUOTE, QUOTED, Range, captured, captured_by, is_literal

# The group is a name, and the next argument its value.
_NAMES_BEFORE_VALUE = (
    rf"(?<![\w.-])(--?[A-Za-z][\w.-]{{1,100}}+){BLANK}++",
    rf"""{QUOTE}(--?[A-Za-z][\w.-]{{1,100}}+){QUOTE},\s*+""",  # a list of arguments, as JSON
    rf"\b(?:set|setx|setenv|ENV|config(?! set))[ \t]++(?:-[\w-]{{1,20}}[ \t]++)?(?:\S{{1,200}}:)?({NAME})[ \t]++",
)
_USER_AND_PASSWORD = (
    r"""(?<![\w-])(?:-[a-zA-Z]{0,5}[uU]|--(?:proxy-)?user)[ =]?(["'])?([\w.@\\${}-]++)[:%,]"""
    r"""((?(1)(?:(?!\1).)++|[^\s"']++))"""
)
_USUAL_GROUPS = ("root", "staff", "users", "wheel", "nogroup", "docker")

_THEN = r"\b(?:\\\r?\n|[^\n|;&]){0,1000}?[ \t\n]"  # more of the same command
_FLAGS = r"(?:[ \t]+-\S++){0,5}"
_ECHO = r"\b(?:echo|printf)[ \t]++(?:(?:-[ne]++|.?%s(?:\\+n)?.?)[ \t]++)?"
_WORDS = rf"""(?m:{QUOTED}|([^\s"'|;&>](?:[^\n|;&>]*[^\s|;&>"'])?))"""  # all that `echo` prints
_PRINTED = (rf"{_ECHO}{_WORDS}", rf"(?:\b(?:print|log|write)\(|<<<[ \t]*|(?i:Write-(?:Output|Host))[ \t]+){ARGUMENT}")
_TO_FILE = r"""(?:>>?|\|[ \t]*(?:sudo )?tee(?: -a)?)[ \t]*["']?(?P<file>[^\s"';&|<]++)["']?"""
_HERE = r"""<<-?[ \t]*["']?(?P<end>\w++)["']?"""
_UP_TO_END = r"[^\n]*+\n((?s:.{1,4000}?))\n[ \t]*(?P=end)\b"
# In each of these, the last group is written to the file.
_WRITTEN_TO_FILE = (
    rf"""(?={_ECHO}[^\n;&]{{1,400}}?{_TO_FILE}){_ECHO}{_WORDS}""",
    rf"(?:\bcat[ \t]*>>?|\btee(?: -a)?)[ \t]*[\"']?(?P<file>[^\s\"';&|<]++)[^\n<]{{0,40}}{_HERE}{_UP_TO_END}",
    rf"\bcat[ \t]*{_HERE}[ \t]*{_TO_FILE}{_UP_TO_END}",
)
_INTO = r"""["']?[ \t]*\|[^\n|;&]{0,200}?"""
# These mean a password only to certain programs.
_OF_PROGRAMS = (
    rf"\b(?:mysql\w*|mariadb[\w-]*|7z[ar]?|unrar){_THEN}-p{ARGUMENT}",
    rf"\bsshpass(?:\.exe)?(?:{BLANK}++(?:-v|-P[ \t]*\S++))*{BLANK}++-v?p{BLANK}*+{ARGUMENT}",
    rf"\b(?:cqlsh|login|mongo\w*|twine|unlock-keychain|useradd|usermod){_THEN}-p[ \t=]*{ARGUMENT}",
    rf"\bredis-cli{_THEN}-a[ \t]+{ARGUMENT}",
    rf"\b(?:sqlcmd|zip|unzip|mosquitto_[ps]ub|ipmitool){_THEN}-P[ \t]+{ARGUMENT}",
    rf"\bssh-keygen{_THEN}-[NP][ \t]+{ARGUMENT}",
    rf"\b(?:nuget push|openssl enc){_THEN}-k[ \t]+{ARGUMENT}",
    rf"\bsecret set{_THEN}(?:-b|--body|--value)[ \t]+{ARGUMENT}",
    rf"\bcurl{_THEN}-b[ \t]+[\"']?[\w.-]++=([^\s\"']++)",
    rf"\b(?:nmcli|mysqladmin){_THEN}password[ \t]+{ARGUMENT}",
    rf"\b(?:wpa_passphrase|add_user|change_password|net user)[ \t]+\S++[ \t]+(?!/){ARGUMENT}",
    rf"\bmc alias set(?:[ \t]+\S++){{3}}[ \t]+{ARGUMENT}",
    r"\bsqlplus[ \t]+\w+/([^\s@]++)",
    rf"\bldap\w+{_THEN}-w[ \t]+{ARGUMENT}",
    rf"\bhttps?(?=[ \t]){_THEN}-a[ \t]+[\w.@-]++:{ARGUMENT}",
    rf"\bhtpasswd[ \t]+-\w*b\w*[ \t]+\S++[ \t]+\S++[ \t]+{ARGUMENT}",
    rf"\b(?:vault login|openssl passwd|mkpasswd|rootpw|add-authtoken|ConvertTo-SecureString){_FLAGS}[ \t]+{ARGUMENT}",
    rf"{_ECHO}{ARGUMENT}{_INTO}(?:--password-stdin|--passphrase-fd|--with-token|\bpasswd|sudo -S|cryptsetup)",
    r"""(?<![\w.-])[\w.-]++:([^\n"'|]{0,200}[^\s"'|])["']?[ \t]*\|[^\n|;&]{0,80}?\bchpasswd""",
    rf"\bchpasswd{_FLAGS}[ \t]*{_HERE}{_UP_TO_END}",
    r"""\bchpasswd[ \t]*(?:-e[ \t]*)?<<<[ \t]*["']?[\w.-]++:([^\n"';&|]*[^\s"';&|])""",
)


def in_commands(text: str) -> Iterator[Range]:
    for pattern in _NAMES_BEFORE_VALUE:
        for name in re.finditer(pattern, text):
            if names_credential(name[1]) and (argument := re.compile(ARGUMENT).match(text, name.end())):
                yield captured(argument)
    for pair in re.finditer(_USER_AND_PASSWORD, text):
        if not _is_user_and_group(pair[2], pair[3]) or "curl" in text:
            yield pair.span(3)
    yield from captured_by(_OF_PROGRAMS, text)
    for pattern in _WRITTEN_TO_FILE:
        yield from (captured(found) for found in re.finditer(pattern, text) if names_credential_file(found["file"]))


def printed_by(command: str) -> Iterator[Range]:
    """Yield the texts that a command prints as they are written in it."""
    return (part for part in captured_by(_PRINTED, command) if is_literal(command[slice(*part)]))


def _is_user_and_group(first: str, second: str) -> bool:
    """To Docker, `-u` gives those."""
    return first.isdigit() or first == second or second in _USUAL_GROUPS
