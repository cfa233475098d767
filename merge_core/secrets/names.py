"""Whether a name, such as that of a variable, a flag or a header, says that its value is a credential."""

import re
from functools import lru_cache

from merge_core.base.words import word_set

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")

# These mean a credential wherever they stand in a name, also inside a word, as in PGPASSWORD.
_CLEAR = (
    r"pass(?:word(?!less)|wd|wort|phrase|code)|secret(?!ar|ion)|token(?!i[sz])|credential|creds$|authorization|bearer"
    r"|cookies?$|webhook|mnemonic|connectionstring|connstr|apikey|keytab|preshared|pincode|privkey|sessionid"
)
# These have other meanings too, so they count only as a whole word or as the end of one.
_VAGUE_WORDS = word_set("cred dsn hmac jwt otp pat pepper pin psk psw pswd salt sas sig signature totp")
_VAGUE_ENDINGS = ("auth", "key", "keys", "pass", "pw", "pwd")  # DBPASS
_ORDINARY_STARTS = {"auth db", "auth database", "pass env", "pass on", "pass with", "pin to", "salt master"}
_ORDINARY_WORDS = word_set("""
    askpass bypass compass donkey encompass hockey jockey monkey multipass noauth nopasswd oldpwd overpass surpass
    trespass turkey valkey whiskey
""")
_ORDINARY_KEYS = word_set("""
    authorized cache foreign gpg host hot idempotency issue leader map meta partition prefix pub public range row short
    shortcut sort
""")
_PUBLIC_PROJECT_KEYS = word_set("jira sonar")  # to these tools, a project's key is its name
_CLEAR_LAST_WORDS = (
    *("access code", "activation code", "auth code", "auth header", "auth string", "auth value", "backup code"),
    *("recovery code", "connection string", "conn str", "conn string", "seed phrase", "session id", "secret id"),
    *("webhook url", "snmp community", "community string", "op session", "bw session"),
    *("mfa code", "otp code", "pin code", "wallet seed", "totp seed", "recovery phrase"),
)
# As the last word, these say that the value only describes a credential: TOKEN_URL, password_file.
_DESCRIPTIONS = word_set("""
    address age alg algorithm arn attempts audience authentication backend bindings bits budget bytes cmd column command
    count days delay dir directory disabled domain email enable enabled endpoint env events expiration expires expiry
    field file filename files folder format helper host hours id interval issuer keep label len length level lifetime
    limit location manager map method methods mgmt minutes mode ms name names namespace path paths pattern policy port
    prefix priority project prompt provider rate ref regex region required retries retry rotation rounds samesite
    scanning scheme scope scopes seconds separator server service size sock socket source stdin storage store strategy
    suffix table threshold through timeout ttl type uri url usage user username var vault version
""")
# These descriptions can also say whose credential it is, or name the command that prints it: API_KEY_BACKEND.
_OWNERS = word_set("backend email host manager project provider server service storage store user vault")
_COMMANDS = word_set("cmd command helper")
# These turn a name into a quantity or a switch: MAX_TOKENS, --no-password.
_QUANTITIES = word_set("budget count limit max min num per")
_SWITCHES = word_set("allow ask disable enable has no show skip use")
_STAGES = word_set("dev development live new old prod production stage staging test")

_VARIABLE = r"\$\{[\w.-]+(?::?\?[^}]*|:?-)?\}|\$[A-Z_][A-Z0-9_]*"
_REFERENCE = rf"(?i:(?:bearer|basic|token) )?(?:{_VARIABLE})(?:[:/@ ]?(?:{_VARIABLE}))*"
# Base64 can start with a slash too, so an absolute path must start with a plain word.
_PATH = rf"(?:~|\.\.?|{_VARIABLE}|/[A-Z]?[a-z]{{2,12}})(?:/[\w.@-]*)+|/workspace|[A-Z]:(?:[\\/]+[\w .-]+)+"
_FILE_NAME = r"[\w./-]+\.(?:asc|cer|conf|crt|csv|env|gpg|jks|json|key|p12|pem|pfx|pub|toml|txt|ya?ml)"
_PUBLIC_KEY = r"(?:sk-)?(?:ssh|ecdsa)-[\w@.-]+ AAAA|-----BEGIN (?:CERTIFICATE|[A-Z ]*PUBLIC KEY)"
_CREDENTIAL_FILE = r"id_(?:rsa|dsa|ecdsa|ed25519)|g?shadow|ssh_host_\w+_key|.*\.(?:key|keytab|p12|pfx)"
_CREDENTIAL_FOLDERS = word_set("credentials credstore keys passwords private secret secrets tokens")
# Programs, units, public keys and the system's own settings are often named after the credentials that they handle.
_ORDINARY_FILE = (
    r".*\.(?:cer|crt|example|md|mount|path|pub|py|repo|rules|service|sh|socket|target|timer)"
    r"|.*/(?:s?bin|pam\.d)/.*|.*\.d/[^/]*\.(?:cfg|conf)|/etc/passwd|/(?:proc|sys)/.*|(?i:.*gpg-key.*)"
)
_SETTINGS = word_set("0 1 basic bearer disabled enabled false no none null oauth off on optional required true yes")


@lru_cache(maxsize=4096)
def names_credential(name: str) -> bool:
    words = _words_of(name)
    if not words:
        return False
    if " ".join(words[-2:]) in _CLEAR_LAST_WORDS:
        return True
    if words[-1] in _DESCRIPTIONS or _is_switch_or_quantity(words, is_flag=name.startswith("-")):
        return False
    return any(_means_credential(words, index) for index in range(len(words)))


@lru_cache(maxsize=4096)
def may_name_credential(name: str) -> bool:
    """Whether the name is that of a credential followed by its owner or by a word for the command that prints it."""
    *first, last = _words_of(name) or [""]
    return last in _OWNERS | _COMMANDS and names_credential(" ".join(first))


def names_credential_file(path: str) -> bool:
    """Whether a file at this path most likely holds nothing but credentials."""
    if re.fullmatch(_ORDINARY_FILE, path):
        return False
    *folders, name = re.split(r"[/\\]", path)
    if re.fullmatch(_CREDENTIAL_FILE, name) or names_credential(name) or names_credential(name.rpartition(".")[0]):
        return True
    return any(folder.lstrip(".") in _CREDENTIAL_FOLDERS for folder in folders[-2:])


def _words_of(name: str) -> list[str]:
    words = [word.lower() for word in _WORD.findall(name)]
    while len(words) > 1 and words[-1] in _STAGES:
        words.pop()
    return words


def _is_switch_or_quantity(words: list[str], is_flag: bool) -> bool:
    if "tokens" in words and not _QUANTITIES.isdisjoint(words):
        return True
    if words[0] not in _SWITCHES | _QUANTITIES:
        return False
    if words[-1].endswith("s") and not words[-1].endswith("ss"):
        return True
    # In NO_PROXY_PASSWORD and MIN_IO_SECRET, the first word belongs to the owner's name.
    if len(words) > 2:
        return "empty" in words or not _means_credential(words, len(words) - 1)
    return is_flag or not re.search(_CLEAR, words[-1])


def _means_credential(words: list[str], index: int) -> bool:
    word = words[index]
    if word in _ORDINARY_WORDS:
        return False
    if re.search(_CLEAR, word):
        return True
    if index == 0 and " ".join(words[:2]) in _ORDINARY_STARTS:
        return False
    if word.endswith(("key", "keys")):
        kind_of_key = word.rpartition("key")[0] or words[max(index - 1, 0)]
        return kind_of_key not in _ORDINARY_KEYS and not (kind_of_key == "project" and words[0] in _PUBLIC_PROJECT_KEYS)
    return word in _VAGUE_WORDS or word.endswith(_VAGUE_ENDINGS)


def is_reference(value: str) -> bool:
    """Whether the value is made of variables, and so holds nothing itself."""
    return re.fullmatch(_REFERENCE, value) is not None


def could_be_credential(value: str) -> bool:
    """Under a credential's name, anything is taken for one but a variable, a switch, a path or a public key."""
    value = value.strip()
    if not value.strip("*") or value.lower() in _SETTINGS:
        return False
    if re.match(_PUBLIC_KEY, value):
        return "PRIVATE" in value
    return not is_reference(value) and not re.fullmatch(f"{_PATH}|{_FILE_NAME}", value)
