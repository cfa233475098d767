"""What is masked, and what stays readable."""

import ast
import json
import re
from pathlib import Path

import pytest

import merge_core
from merge_core.base.words import HIDDEN
from merge_core.secrets.search import masked
from tests.support.credentials import MISSED, credentials, lookalikes

# All of a cookie, and all that follows a flag with a telling name, may be secret.
MASKED_WIDELY = {"Cookie: session=§; theme=dark", "[--auth bob:§]", "[--dsn postgres://app:§@db/app]"}
MASKED_WIDELY |= {"[--credentials bob:§]", "Authorization=Bearer%20§", "Driver={ODBC};Server=db;Uid=sa;Pwd={§};"}
# Nothing tells these from a short password under the same name.
MASKED_IN_VAIN = {"PRIMARY_KEY=id", "API_KEY_HEADER=X-Api-Key", "sort --key 2 data.txt", 'echo "checking token: done"'}
MASKED_IN_VAIN |= {
    *("FIRST_PASS=lint", "EOS_TOKEN=</s>", "passwd: files systemd", "sorted(items, key=len)"),
    "aws secretsmanager get-secret-value --secret-id db-main",
    'if [ -z "$TOKEN" ]; then echo "TOKEN: missing"; fi',
    '{"type":"object","properties":{"password":{"type":"string"}}}',
}


def shown(project, samples):
    """Each sample's value as `render` has it, by name."""
    variables = {sample.name: sample.value for sample in samples if isinstance(sample.value, str)}
    servers = [{"name": one.name, "command": "c", "args": one.value} for one in samples if one.name not in variables]
    project.put("~/.heretic/agents/x.yaml", json.dumps({"image": "a", "runner": "docker", "env": variables}))
    project.put(".heretic/cli/x.yaml", json.dumps({"mcp": servers}))
    [config] = (profile["config"] for profile in project.render())
    return config["env"] | {server["name"]: server["args"] for server in config["mcp"]}


def test_credentials_are_masked(project):
    samples = credentials()
    values = shown(project, samples)
    assert {sample.label for sample in samples if sample.secret in str(values[sample.name])} == MISSED


def test_the_rest_of_a_text_stays_readable(project):
    samples = [sample for sample in credentials() if "§" in sample.label and sample.label not in MISSED]
    values = shown(project, samples)
    wanted = {sample.name: str(sample.value).replace(sample.secret, HIDDEN) for sample in samples}
    assert {sample.label for sample in samples if str(values[sample.name]) != wanted[sample.name]} == MASKED_WIDELY


def test_lookalikes_stay_readable(project):
    samples = lookalikes()
    values = shown(project, samples)
    assert {sample.label for sample in samples if values[sample.name] != sample.value} == MASKED_IN_VAIN


def test_a_map_or_list_under_a_telling_name_is_masked(project):
    project.put("~/.heretic/agents/x.yaml", "image: a\nrunner: docker")
    local = "mcp: [{name: a, command: c, env: {SECRET: {user: hunter1, more: [hunter2]}, REGION: north}}]"
    project.put(".heretic/cli/x.yaml", local)
    [server] = project.render()[0]["config"]["mcp"]
    assert server["env"] == {"SECRET": {"user": HIDDEN, "more": [HIDDEN]}, "REGION": "north"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("password = two words\nport = 1", "password = ********\nport = 1"),
        ('{"password": "a \\"b\\" c", "n": 1}', '{"password": "********", "n": 1}'),
        ("password: |\n  one\n  two\nport: 1", "password: |\n  ********\n********\nport: 1"),
        ('{"pin": 1234}', '{"pin": ********}'),
        ("https://bob:p@ssw0rd@db/app", "https://bob:********@db/app"),
        ("tool --password 'never closed", "tool --password '********"),
        ("Server=db;Password=correct horse battery;User Id=sa", "Server=db;Password=********;User Id=sa"),
        ("Password=correct horse battery;", "Password=********;"),
        ("Server=db; Pwd=a;b c", "Server=db; Pwd=********"),
        ("Uid=sa;Pwd={a;b=c};Port=1", "Uid=sa;Pwd=********;Port=1"),
        ("MYSQL_PASSWORD=Summer 2026c\nPORT=1", "MYSQL_PASSWORD=********\nPORT=1"),
        ("env:\n  - MYSQL_PASSWORD=Summer 2026c\r\n", "env:\n  - MYSQL_PASSWORD=********\r\n"),
        ("TOKEN=no way", "TOKEN=********"),
        ('PASSWORD=it\'s a "b" #c', "PASSWORD=********"),
        ("password: it's 'a' b", "password: ********"),
        ("export TOKEN=a b && make", "export TOKEN=******** && make"),
        ("docker run -e 'DB_PASSWORD=a b' app", "docker run -e 'DB_PASSWORD=********' app"),
        ('curl -H "X-Token: a b" host', 'curl -H "X-Token: ********" host'),
        ("{ password: two words, user: bob }", "{ password: ********, user: bob }"),
        ("tool --password=a\\ b c", "tool --password=******** c"),
        ("tool --password a\\ b c", "tool --password ******** c"),
        ("tool --password \\\n  a c", "tool --password \\\n  ******** c"),
        ("mysql \\\n  -pab c", "mysql \\\n  -p******** c"),
        ("curl -u 'bob:a b' host", "curl -u 'bob:********' host"),
        ("ALTER ROLE a PASSWORD 'it''s'", "ALTER ROLE a PASSWORD '********'"),
        ("echo 'root:a b' | chpasswd", "echo 'root:********' | chpasswd"),
        ("echo a b > /etc/app/db_password", "echo ******** > /etc/app/db_password"),
        ("printf '%s' 'a b' | tee /run/secrets/a", "printf '%s' '********' | tee /run/secrets/a"),
        ("cat > /etc/token <<EOF\na b\nEOF\nls", "cat > /etc/token <<EOF\n********\nEOF\nls"),
        ("cat <<'E' > /etc/token\na b\nE\nls", "cat <<'E' > /etc/token\n********\nE\nls"),
        ('TOKEN="a\nb"\nls', 'TOKEN="********\n********"\nls'),
        ("TOKEN='a'b'c' ls", "TOKEN='********' ls"),
        ("PASSWORD=a -b make c", "PASSWORD=********"),
        ("connect Password=a b;Port=1", "connect Password=********;Port=1"),
        ("uri a\nbindpw b7", "uri a\nbindpw ********"),
        ("password:\n  a b\nport: 1", "password:\n  ********\nport: 1"),
        ("<token><![CDATA[a b]]></token>", "<token><![CDATA[********]]></token>"),
        ("chpasswd <<EOF\nroot:a\nEOF", "chpasswd <<EOF\n********\nEOF"),
        ("echo root:a | chroot /mnt chpasswd", "echo root:******** | chroot /mnt chpasswd"),
        ('echo "Generating keys: please wait"', 'echo "Generating keys: please wait"'),
        ("user=a password=b c host=d", "user=a password=******** host=d"),
        ("Authorization: Bearer a b", "Authorization: Bearer ********"),
        ("PASSWORD= Summer(2026)", "PASSWORD= ********"),
        ("echo sk-1234abcd", "echo ********"),
        ("a\r\ntoken=x\r\nb", "a\r\ntoken=********\r\nb"),
    ],
)
def test_where_a_credential_ends(text, expected):
    assert masked(text) == expected


def test_the_examples_in_our_own_messages_are_not_taken_for_credentials():
    """Every quotation in a diagnostic is masked, whether it is the user's text or ours."""
    texts = []
    for path in Path(merge_core.__file__).parent.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        texts += [str(node.value) for node in nodes if isinstance(node, ast.Constant) and node not in docstrings]
    quotations = {quotation for text in texts for quotation in re.findall(r"`([^`]+)`", text)}
    assert "$set" in quotations
    assert {quotation for quotation in quotations if masked(quotation) != quotation} == set()
