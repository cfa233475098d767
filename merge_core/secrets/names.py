"""Whether a name, such as that of a variable, a flag or a header, says that its value is a credential."""

import re
from functools import lru_cache

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# These mean a credential wherever they stand in a name, also inside a word, as in PGPASSWORD.
_CLEAR = (
    r"pass(?:word(?!less)|wd|wort|phrase|code)|secret(?!ar|ion)|token(?!i[sz])|credential|creds$|authorization|bearer"
    r"|cookies?$|webhook|mnemonic|connectionstring|connstr|apikey|keytab|preshared|pincode|privkey|sessionid"
)
# These have other meanings too. They count unless they only start a longer name, as in passWithNoTests.
_VAGUE_WORDS = _words("cred dsn hmac jwt otp pat pepper pin psk psw pswd salt sas sig signature totp")
_VAGUE_ENDINGS = ("auth", "key", "keys", "pass", "pw", "pwd")  # DBPASS
_VAGUE_STARTS = _words("key pass pw pwd")  # they count before one more word: PASS_ADMIN
_ORDINARY_WORDS = _words("""
    askpass bypass compass donkey encompass hockey jockey monkey multipass noauth nopasswd oldpwd overpass surpass
    trespass turkey valkey whiskey
""")
_ORDINARY_KEYS = _words("""
    authorized cache foreign gpg group host hot idempotency index issue leader lookup map meta object partition prefix
    project pub public range routing row short shortcut sort unique
""")
_CLEAR_LAST_WORDS = (
    *("access code", "activation code", "auth code", "auth header", "auth string", "auth value", "backup code"),
    *("recovery code", "connection string", "conn str", "conn string", "seed phrase", "session id", "secret id"),
    *("webhook url", "snmp community", "community string", "op session", "bw session"),
    *("mfa code", "otp code", "pin code", "wallet seed", "totp seed", "recovery phrase"),
)
# As the last word, these say that the value only describes a credential: TOKEN_URL, password_file.
_DESCRIPTIONS = _words("""
    address age alg algorithm arn attempts audience authentication backend bindings bits budget bytes cmd column command
    count days delay dir directory disabled domain email enable enabled endpoint env events expiration expires expiry
    field file filename files folder format helper host hours id interval issuer label len length level lifetime limit
    location manager method methods minutes mode ms name names namespace path pattern policy port prefix project prompt
    provider rate ref regex region required retries rotation rounds samesite scanning scheme scope scopes seconds
    separator server service size sock socket source stdin storage store strategy suffix table threshold through timeout
    ttl type uri url usage user username var vault version
""")
# These turn a name into a quantity or a switch: MAX_TOKENS, --no-password.
_QUANTITIES = _words("budget count limit max min num per")
_SWITCHES = _words("allow ask disable enable has no show skip use")
_STAGES = _words("dev development live new old prod production stage staging test")

_VARIABLE = r"\$\{[\w.-]+\}|\$[A-Z_][A-Z0-9_]*"
_REFERENCE = rf"(?i:(?:bearer|basic|token) )?(?:{_VARIABLE})(?:[:/@ ]?(?:{_VARIABLE}))*"
# Base64 can start with a slash too, so an absolute path must start with a plain word.
_PATH = rf"(?:~|\.\.?|{_VARIABLE}|/[A-Z]?[a-z]{{2,12}})(?:/[\w.@-]*)+|/workspace|[A-Z]:(?:[\\/]+[\w .-]+)+"
_FILE_NAME = r"[\w./-]+\.(?:asc|cer|conf|crt|csv|env|gpg|jks|json|key|p12|pem|pfx|pub|toml|txt|ya?ml)"
_SETTINGS = _words("0 1 basic bearer disabled enabled false no none null oauth off on optional required true yes")


@lru_cache(maxsize=4096)
def names_credential(name: str) -> bool:
    words = [word.lower() for word in _WORD.findall(name)]
    while len(words) > 1 and words[-1] in _STAGES:
        words.pop()
    if not words:
        return False
    if " ".join(words[-2:]) in _CLEAR_LAST_WORDS:
        return True
    if words[-1] in _DESCRIPTIONS or words[0] in _SWITCHES:
        return False
    if not _QUANTITIES.isdisjoint(words) and ("tokens" in words or words[0] in _QUANTITIES):
        return False
    return any(_means_credential(words, index) for index in range(len(words)))


def _means_credential(words: list[str], index: int) -> bool:
    word = words[index]
    if word in _ORDINARY_WORDS:
        return False
    if re.search(_CLEAR, word):
        return True
    if index == 0 and len(words) > 1:
        return len(words) == 2 and word in _VAGUE_STARTS
    if word.endswith(("key", "keys")):
        kind_of_key = word.rpartition("key")[0] or words[index - 1]
        return kind_of_key not in _ORDINARY_KEYS
    return word in _VAGUE_WORDS or word.endswith(_VAGUE_ENDINGS)


def is_reference(value: str) -> bool:
    """Whether the value is made of variables, and so holds nothing itself."""
    return re.fullmatch(_REFERENCE, value) is not None


def could_be_credential(value: str) -> bool:
    """Under a credential's name, anything is taken for one but a variable, a switch or the path of a file."""
    value = value.strip()
    if not value.strip("*") or value.lower() in _SETTINGS:
        return False
    return not is_reference(value) and not re.fullmatch(f"{_PATH}|{_FILE_NAME}", value)
