"""Credentials that can be told by their shape alone.

The libraries that know such shapes are scanners with an HTTP client and plug-ins, too heavy to load for one table.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

# Where a shape has a group, only that part is secret.
SHAPES = {
    "Anthropic, OpenAI and others": r"sk-(?!ssh-|ecdsa-)(?:(?=[\w-]{0,80}[0-9A-Z])[\w-]{16,}|(?=[a-z]*\d)\w{8,})",
    "Stripe": r"[sr]k_(?:live|test)_\w{6,}|whsec_\w{16,}",
    "Hugging Face": r"hf_(?=[a-z]*[A-Z0-9]|[a-z]{20})[A-Za-z0-9]{8,}",
    "GitHub": r"gh[opsur]_\w{16,}|github_pat_\w{16,}",
    "GitLab": r"gl(?:pat|dt|rt|ptt|cbt|oas)-[\w.-]{16,}",
    "Slack": r"(?:xox[abeoprs]|xapp)-[\w-]{10,}",
    "Slack webhook": r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]+)",
    "Zapier webhook": r"hooks\.zapier\.com/hooks/catch/\d+/(\w+)",
    "Airtable": r"pat\w{14}\.[0-9a-f]{64}",
    "Discord webhook": r"discord(?:app)?\.com/api/webhooks/\d+/([\w-]+)",
    "Telegram": r"(?:bot)?\d{8,10}:(AA[\w-]{30,})",
    "AWS": r"(?:AKIA|ASIA)[A-Z0-9]{16}",
    "Google": r"AIza[\w-]{30,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}",
    "Microsoft Entra": r"[\w.~-]{3}\dQ~[\w.~-]{30,}",
    "npm, PyPI, RubyGems, Docker": r"npm_[A-Za-z0-9]{30,}|pypi-Ag[\w-]{20,}|rubygems_\w{30,}|dckr_[op]at_[\w-]{16,}",
    "Groq, xAI, Perplexity, Replicate": r"(?:gsk_|xai-|pplx-|r8_|nvapi-|tvly-(?:dev-|prod-)?)[^\W_]{24}[\w-]*",
    "SendGrid": r"SG\.[\w-]{16,}\.[\w-]{16,}",
    "Twilio, Mailgun, Databricks": r"(?:SK|key-|dapi)[0-9a-f]{32}",
    "Shopify": r"shp(?:at|ca|pa|ss)_\w{20,}",
    "DigitalOcean": r"do[opr]_v1_\w{20,}",
    "Vault": r"hv[bsr]\.[\w-]{20,}",
    "Atlassian": r"ATATT[\w=-]{20,}",
    "Linear, Notion, Figma, Supabase": r"(?:lin_api|ntn|figd|sbp|sb_secret)_[\w-]{20,}",
    "Grafana, Sentry": r"(?:glsa|glc|sntry[su])_[\w+/=-]{20,}",
    "Postman, Doppler, Tailscale": r"(?:PMAK-|dp\.(?:pt|st)\.|tskey-)[\w.-]{20,}",
    "New Relic, Square, Artifactory": r"NR(?:AK|II|AA)-\w{20,}|sq0(?:atp|csp)-[\w-]{20,}|AKCp\w{40,}",
    "Pulumi, Sonar, Firecrawl, Buildkite": r"(?:pul-|sq[apu]_|fc-|bkua_|xkeysib-)[0-9a-f]{32}[\w-]*",
    "LangSmith, CircleCI, Pinecone, Fly": r"(?:lsv2_(?:pt|sk)|CCIP(?:AT|RJ)|pcsk|fo1)_[\w-]{20,}",
    "Fireworks, Jina, Render, Netlify": r"(?:fw|jina|rnd|nfp|phx|e2b|secret|pscale_pw)_(?=[a-z]*[0-9A-Z])[^\W_]{24,}",
    "Alibaba, Heroku, Resend": r"LTAI\w{16,}|HRKU-[\w-]{30,}|re_[^\W_]{8}_[^\W_]{24}",
    "Mailchimp": r"[0-9a-f]{32}-us\d\d?\b",
    "Terraform Cloud": r"\w{14}\.atlasv1\.[\w=-]{20,}",
    "age": r"AGE-SECRET-KEY-1\w{20,}",
    "JSON Web Token": r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
    "crypt(3) hash": r"\$(?:[156y]|2[aby]|apr1|argon2i?d?)\$[\w./=,+$]{12,}",
    "GRUB password hash": r"grub\.pbkdf2\.sha512\.\d+\.([\w.]+)",
    "Private key": r"-----BEGIN[A-Z ]{0,30} PRIVATE KEY(?: BLOCK)?-----\s*((?s:.+?))\s*(?:-----END|\Z)",
}
# In JSON text a token can follow a written `\n`.
ANY_SHAPE = rf"(?:(?<![\w-])|(?<=\\n))(?:{'|'.join(SHAPES.values())})"

# Public keys and integrity hashes look as random as a token does.
_LONG_WORD = r"(?:ssh|ecdsa)-[\w@.-]+ \S+|(?i:sha\d+)[-:]\S+|(?<![\w+/.~-])([\w+/.~-]{20,}+={0,2})"
# A stretch of small letters and digits, unless it is said to be a digest.
_LONG_RUN = r"(?i:sha|md5|hash|digest|commit|rev)\w{0,5}[-:=/ ]\w+|(?<![^\W_])([a-z0-9]{24,}+)(?![^\W_])"
_DIGEST = r"[0-9a-f]{40}|[0-9a-f]{64}"  # the lengths of git's, and of an image's


def random_words(text: str) -> Iterator[tuple[int, int]]:
    """Where the text has a generated word."""
    if len(text) < 20:
        return
    for found in re.finditer(_LONG_WORD, text):
        if found[1] and _looks_random(found[1]):
            yield found.span(1)
    for found in re.finditer(_LONG_RUN, text):
        if found[1] and len(re.findall(r"[a-z]\d", found[1])) >= 3 and not re.fullmatch(_DIGEST, found[1]):
            yield found.span(1)


def _looks_random(word: str) -> bool:
    """Whether it keeps changing between capitals, small letters and digits, as a name in camel case does not."""
    kinds = [(char.isupper(), char.isdigit()) for char in word if char.isalnum()]
    changes = sum(before != after for before, after in pairwise(kinds))
    # Camel case seldom has two capitals in a row, and a generated word nearly always has.
    least_share = 0.35 if re.search("[A-Z]{2}", word) else 0.45
    return len(set(kinds)) == 3 and changes >= least_share * len(word)
