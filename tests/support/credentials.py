"""Made-up credentials and harmless lookalikes, model-labelled.

In a sample, `§` stands for the credential. Tokens are put together when the tests run, so that no file holds one.
"""

import random
import string
from typing import NamedTuple

_LETTERS = string.ascii_letters + string.digits
ALPHABETS = {"w": _LETTERS, "h": "0123456789abcdef", "U": string.ascii_uppercase + string.digits, "d": string.digits}
ALPHABETS |= {"b": _LETTERS + "+/", "l": string.ascii_lowercase + string.digits}

NAMES = """
    DBPASS DB_PASS db_pw PGPASSWORD MYSQL_PWD MYSQL_ROOT_PASSWORD SECRET SECRET_KEY_BASE clientSecret client-secret
    API_KEY APIKEY apiKey OPENAI_KEY AWS_SECRET_ACCESS_KEY AZURE_STORAGE_KEY NPM_TOKEN GH_PAT SSHPASS PASSPHRASE
    GPG_PASSPHRASE SMTP_PASSWD REDIS_AUTH BASIC_AUTH NPM_CONFIG__AUTH Authorization X-Api-Key Cookie SESSION_ID
    SENTRY_DSN JWT SIGNING_KEY PRIVATE_KEY WIFI_PSK KEYSTORE_PASS STOREPASS ADMIN_PIN PASSWORD_SALT HMAC_KEY
    TOKEN_PROD DB_PASSWORD_2 spring.datasource.password VAULT_SECRET_ID SLACK_WEBHOOK_URL CREDENTIALS LICENSE_KEY
    KEY KEY_BASE64 PASS_PHRASE PASS_ADMIN PWD_DB AUTH_HEADER AUTH_CODE ACCESS_CODE RECOVERY_CODE PASSKEY OPENAIKEY
    SECRETVALUE PASSWORDHASH TOKENGITHUB TWILIO_AUTH DB_PSWD ROOTPW LDAP_BINDPW SNMP_COMMUNITY OP_SESSION BW_SESSION
    TOKEN_REFRESH NEW_PASSWORD USER_PASS KEYTAB
    POSTGRES_PASSWORD RABBITMQ_DEFAULT_PASS MINIO_ROOT_PASSWORD NEO4J_AUTH GF_SECURITY_ADMIN_PASSWORD ERLANG_COOKIE
    DD_API_KEY DD_APP_KEY TF_TOKEN_app_terraform_io CARGO_REGISTRY_TOKEN TWINE_PASSWORD NUGET_AUTH_TOKEN
    ARM_CLIENT_SECRET AWS_SESSION_TOKEN RAILS_MASTER_KEY SUPABASE_SERVICE_ROLE_KEY COMPOSER_AUTH DOCKER_AUTH_CONFIG
    BUNDLE_GITHUB__COM WIREGUARD_PRESHARED ADMIN_PASSWORD_HASH MAIL_PW dbPwd CF_GLOBAL_KEY BOT_TOKEN_2 NEXTAUTH_SECRET
    SOPS_AGE_KEY CLAUDE_CODE_OAUTH_TOKEN AWS_BEARER_TOKEN_BEDROCK WALLET_SEED MFA_CODE PASSWORT SECRET_ANSWER
    KEY_FOR_SIGNING FTP_LOGIN_PASS SA_PASSWORD UNSEAL_KEY_1 PINCODE AUTH_KEY_SALT HONEYCOMB_WRITEKEY
    OPENAI_PROJECT_KEY PAT_GITHUB MIN_IO_SECRET NO_PROXY_PASSWORD PAGERDUTY_ROUTING_KEY JWT_ADMIN PSK_GUEST_WIFI
    NO_REPLY_PASS MAX_MIND_LICENSE_KEY USE_TOKEN API_KEY_BACKEND DB_PASSWORD_USER AUTH_GITHUB
"""
TEXTS = r"""
    {"password": "§"}
    {"db":{"user":"app","pass":"§"},"port":5432}
    {"auths":{"registry.example":{"auth":"§"}}}
    {\"api_key\": \"§\", \"region\": \"north\"}
    {'token': '§'}
    {"secret": {"value": "§"}}
    {"tokens": ["§"], "region": "north"}
    [{"name": "DB_PASSWORD", "value": "§"}]
    password = §
    password: §
    user=app password=§ host=db
    Server=db;User Id=sa;Password=§;Encrypt=true
    DefaultEndpointsProtocol=https;AccountName=a;AccountKey=§;EndpointSuffix=example
    jdbc:postgresql://db/app?user=app&password=§&ssl=true
    jdbc:oracle:thin:app/§@db:1521:orcl
    postgres://app:§@db:5432/app
    redis://:§@cache:6379/0
    mongodb+srv://app:§@cluster.example/app
    https://oauth2:§@git.example/team/repo.git
    https://me@example.com:§@git.example/repo
    https://api.example/v1?api_key=§&page=2
    https://maps.example/js?key=§
    https://store.example/blob?sv=2030&sig=§
    https://app.example/api/run?code=§
    app:§@tcp(db:3306)/app
    app:§@db.example:5432
    -Djavax.net.ssl.keyStorePassword=§ -Xmx2g
    //registry.example/:_authToken=§
    export GITHUB_TOKEN=§ && make
    DB_PASS='§' ./run
    $env:API_TOKEN = "§"
    ${DB_PASSWORD:-§}
    Authorization: Bearer §
    Authorization: Basic §
    Authorization: token §
    x-api-key:§
    Cookie: session=§; theme=dark
    curl -H "PRIVATE-TOKEN: §" https://git.example
    curl --user admin:§ https://example.com
    curl -sSu bob:§ https://example.com
    curl -ubob:§ https://example.com
    curl --oauth2-bearer § https://example.com
    curl -d 'user=bob&pwd=§' https://example.com
    http -a bob:§ example.com
    wget --http-password=§ https://example.com
    redis-server --requirepass § --appendonly yes
    redis-server --masterauth §
    redis-cli -h cache -a § ping
    mysql -u root -p§ app
    sshpass -p § ssh build
    docker login -u bob -p § registry.example
    echo § | docker login -u bob --password-stdin
    echo 'root:§' | chpasswd
    echo § | sudo -S make install
    htpasswd -b users bob §
    openssl rsa -passin pass:§ -in a.pem
    keytool -list -storepass §
    smbclient -U bob%§ //host/share
    mosquitto_pub -u bob -P § -t a
    vault login §
    npm config set //registry.example/:_authToken §
    aws configure set aws_secret_access_key §
    git config --global github.token §
    tailscale up --authkey=§
    CREATE USER app IDENTIFIED BY '§'
    ALTER ROLE app PASSWORD '§'
    machine git.example login bob password §
    <password>§</password>
    <add key="DbPassword" value="§"/>
    connect(user="app", password="§")
    [db]⏎host = db⏎password = §⏎port = 5432
    db:⏎  password: §⏎  port: 5432
    rootpw --plaintext §
    amqps://guest:§@mq.example:5671/vhost
    host=db port=5432 user=app password='§' sslmode=require
    Driver={ODBC};Server=db;Uid=sa;Pwd={§};
    Endpoint=sb://a.example/;SharedAccessKeyName=root;SharedAccessKey=§
    cache.example:6380,password=§,ssl=True
    org.apache.kafka.PlainLoginModule required username="app" password="§";
    api-key=§,x-team=blue
    Authorization=Bearer%20§
    Authorization=Basic §
    {"client_id":"a","client_secret":"§"}
    {"http-basic":{"repo.example":{"username":"bob","password":"§"}}}
    {"github-oauth":{"github.com":"§"}}
    { password: §, user: bob }
    {"headers":{"X-Auth-Token":"§"}}
    {"args":["--token","§"]}
    token = "§"  # toml
    'password' => '§',
    define('DB_PASSWORD', '§');
    os.environ["API_KEY"] = "§"
    PGPASSWORD=§ psql -h db
    env TOKEN=§ make deploy
    docker build --build-arg NPM_TOKEN=§ .
    kubectl create secret generic db --from-literal=password=§
    helm install a b --set auth.rootPassword=§
    terraform apply -var 'db_password=§'
    gh secret set DEPLOY --body §
    az login --service-principal -u app -p § --tenant t
    twine upload -u __token__ -p § dist/*
    dotnet nuget push a.nupkg -k §
    gpg --batch --passphrase § -d a.gpg
    openssl enc -aes-256-cbc -k § -in a
    sqlplus app/§@db
    lftp -u bob,§ ftp.example
    mount -t cifs //h/s /mnt -o username=bob,password=§,vers=3
    nmcli dev wifi connect home password §
    wpa_passphrase home §
    rabbitmqctl add_user bob §
    mc alias set store https://s3.example admin §
    net user bob § /add
    curl -b "sid=§" https://example.com
    curl --header 'X-Vault-Token:§' https://vault.example
    git -c http.extraheader="AUTHORIZATION: bearer §" fetch
    pip install -i https://bob:§@pypi.example/simple a
    wss://rpc.example/ws?access_token=§
    https://s3.example/a?X-Amz-Signature=§&X-Amz-Expires=60
    https://example.com/cb#id_token=§
    db.example:5432:app:bob:§
    SET PASSWORD = '§'
    usermod --password § root
    ConvertTo-SecureString "§" -AsPlainText
    the password is §
    tool --api-token "§" --verbose
    X-Api-Key: §⏎X-Team: blue
"""
ARGUMENTS = """
    --user admin:§
    -u bob:§
    --requirepass §
    --token §
    --api-key=§
    --header x-api-key:§
    -e DB_PASSWORD=§
    --key §
    -password §
    --auth bob:§
    --client-secret § --port 80
    mysql -p§
    --dsn postgres://app:§@db/app
    --password §
    --access-token §
    --db-url mysql://root:§@db/app
    --pat §
    --bearer §
    -H Authorization:§
    --apiKey §
    --credentials bob:§
    --figma-api-key=§
    --config {"token":"§"}
    -t §
    --proxy-user bob:§
"""
# `{w20}` is 20 characters of an alphabet. A `|` parts what no scanner should see in one piece.
TOKENS = """
    sk|_live_{w24} sk|_test_{w24} rk|_live_{w24} wh|sec_{w32} h|f_{w34} sk|-ant-api03-{w80} sk|-proj-{w48} sk|-{h32}
    sk|-or-v1-{h64} gh|p_{w36} gh|s_{w36} github|_pat_{w22}_{w59} gl|pat-{w20} xo|xb-{d12}-{d12}-{w24} AK|IA{U16}
    AI|za{w35} ya|29.{w60} GOC|SPX-{w28} np|m_{w36} py|pi-Ag{w60} dckr|_pat_{w27} gs|k_{w52} xa|i-{w80} r|8_{w37}
    S|G.{w22}.{w43} S|K{h32} ke|y-{h32} da|pi{h32} shp|at_{h32} do|p_v1_{h64} hv|s.{w24} ATA|TT{w60} lin|_api_{w40}
    nt|n_{w46} sec|ret_{w43} sb|p_{h40} gl|sa_{w32}_{h8} PM|AK-{h24}-{h34} d|p.pt.{w43} ts|key-auth-{w12}-{w32}
    ey|J{w20}.eyJ{w30}.{w43} {d9}:A|A{w33} $|6${w16}${w86} $|2b$12${w53} $|y$j9T${w22}${w43} sq|0atp-{w22}
    NR|AK-{U27} pu|l-{h40} sq|u_{h40} f|c-{h32} r|e_{w8}_{w24} pc|sk_{w70} ls|v2_pt_{h32}_{h10} {h32}-u|s14
    {w14}.atl|asv1.{w60} AK|Cp{w69} EA|AA{w60} fo|1_{w43} xkey|sib-{h64}-{w16} bk|ua_{h40} CCI|PAT_{w22}_{h40}
    {w40} {b40}
    https://hooks.sl|ack.com/services/T{U8}/B{U8}/{w24} https://disc|ord.com/api/webhooks/{d18}/{w68}
    https://{h32}@o1.ingest.sen|try.io/1
    -----BEGIN⎵OPENSSH⎵PRIV|ATE⎵KEY-----⏎{b64}⏎{b64}⏎-----END⎵OPENSSH⎵PRIV|ATE⎵KEY-----
    gh|o_{w36} gh|u_{w36} gl|rt-{w20} xa|pp-1-{U11}-{d13}-{h64} AS|IA{U16} sk|-svcacct-{w60} pp|lx-{w48} tv|ly-dev-{w32}
    nv|api-{w64} cs|k-{l48} fw|_{w24} jin|a_{w60} ph|x_{w43} ops|_eyJ{w80} psc|ale_pw_{w32} rn|d_{w28} nf|p_{w36}
    HR|KU-{w60} hc|aik_{l58} sn|tryu_{h64} ub|c_{l40} pa|t{w14}.{h64} 1/|/0{w60} M{w23}.{w6}.{w27} sl|.{w130} sk|_{h48}
    ak|_{l32} LT|AI{w20} {w32} {h32} $|argon2id$v=19$m=65536,t=3,p=4${w22}${w43} cio|{w32}
    https://hooks.za|pier.com/hooks/catch/{d7}/{l16}/ https://mainnet.inf|ura.io/v3/{h32}
    https://api.tele|gram.org/bot{d10}:AA{w33}/send
"""
HARMLESS_VARIABLES = """
    MAX_TOKENS=4096 CLAUDE_CODE_MAX_OUTPUT_TOKENS=8192 MAX_THINKING_TOKENS=1024 TOKEN_LIMIT=100 TOKENIZER=bert-base
    TOKENIZERS_PARALLELISM=false TOKEN_URL=https://login.example/token TOKEN_TTL=3600 PASSWORD_FILE=/run/secrets/db
    PASSWORD_MIN_LENGTH=12 SECRET_NAME=db-main SECRETS_DIR=vault KEY_PATH=/keys/a SSH_KEY=~/.ssh/id_ed25519
    SSH_AUTH_SOCK=/tmp/agent.sock GIT_ASKPASS=/bin/echo GIT_AUTHOR_NAME=Robot AUTHOR=Robot AUTH_MODE=oidc
    AUTH_ENABLED=true AUTH=none KEYBOARD_LAYOUT=dvorak KEYMAP=de MONKEY=banana HOTKEY=ctrl-k TURKEY=bird
    CACHE_KEY=build-v2 SORT_KEY=date PRIMARY_KEY=id KEY_ALGORITHM=ed25519 PUBLIC_KEY=abcdef BYPASS_CACHE=always
    PASSTHROUGH=all PASS_RATE=0.95 COMPASS=north PASSENGER_COUNT=4 PWD=/workspace OLDPWD=/home/me PATH=/usr/bin:/bin
    GOOGLE_APPLICATION_CREDENTIALS=/keys/service.json API_KEY=${ANTHROPIC_API_KEY} GH_TOKEN=$GH_TOKEN
    API_KEY_HEADER=X-Api-Key SECRETARY=Robot COOKIE_DOMAIN=example.com COOKIE_SECURE=true JWT_ALGORITHM=RS256
    OAUTH_CLIENT_ID=review-app KEYCLOAK_URL=https://id.example SALT_MASTER=salt.example SPINNER=dots
    CLAUDE_CODE_API_KEY_HELPER_TTL_MS=3600000 ANTHROPIC_MODEL=claude-sonnet-4-5-20250929 AUTH_DB=admin
    COMMIT=9fceb02d0ae598e95dc970b74767f19372d61af8 TENANT=123e4567-e89b-12d3-a456-426614174000
    CLASS=AbstractSingletonProxyFactoryBean2 PYTHONHASHSEED=42 HF_HOME=/cache/hf NPM_CONFIG_PREFIX=/opt/npm
    DOCKER_CREDENTIAL_HELPER=desktop TOKEN_TYPE=Bearer KEY_VAULT=team-vault SESSION_TIMEOUT=30
    NODE_ENV=production AWS_REGION=eu-north-1 AWS_PROFILE=dev KMS_KEY_ID=alias/app GPG_KEY=A035C8C19219BA82
    KEYRING_BACKEND=null.Keyring PYTHON_KEYRING_BACKEND=keyring.backends.null AUTH0_DOMAIN=team.example
    AUTH_PROVIDER=github OAUTH_REDIRECT_URI=https://app.example/cb TOKEN_EXPIRY=15m TOKEN_BUDGET=9000
    TOKENS_PER_MINUTE=400 TIKTOKEN_CACHE_DIR=/cache PASSWORD_STORE_DIR=~/.pass POSTGRES_HOST_AUTH_METHOD=trust
    MYSQL_ALLOW_EMPTY_PASSWORD=yes SECRET_MANAGER_PROJECT=team-a SSL_KEY_FILE=server.key TLS_KEY=certs/server.key
    KEY_COUNT=3 PASS_THRESHOLD=80 FIRST_PASS=lint MULTIPASS=on KEYWORDS=review,security SONAR_PROJECT_KEY=team_app
    JIRA_ISSUE_KEY=APP-12 S3_KEY=reports/a.csv LEADER_KEY=space XAUTHORITY=/tmp/.X SIGNATURE_VERSION=s3v4
    STOP_SIGNAL=SIGTERM PIN_VERSIONS=true COOKIE_SAMESITE=lax WEBHOOK_EVENTS=push SESSION_NAME=default
    CREDENTIALS_SOURCE=Environment LS_COLORS=di=34:ln=35 JAVA_TOOL_OPTIONS=-XX:MaxRAMPercentage=75.0 LANG=en_US.UTF-8
    IMAGE=ghcr.example/a/b:v1.2.3-rc1 BUCKET=MyCompanyDataBucket2030Prod EOS_TOKEN=</s> GOFLAGS=-mod=mod
"""
HARMLESS_TEXTS = r"""
    npx jest --passWithNoTests
    npx jest --passWithNoTests src/app.test.ts
    docker login --username bob --password-stdin registry.example
    docker run -u 1000:1000 -p 8080:80 app
    docker run --user node:node app
    docker run --user www-data:staff app
    mkdir -p build/out && cp -p a b
    ssh -p 2222 -i ~/.ssh/id_ed25519 build
    ssh -o PasswordAuthentication=no build
    mysql -u root -p app
    psql --no-password app
    sort --key 2 data.txt
    sort -u names.txt
    git push -u origin main:main
    tool --token-file /run/secrets/token
    tool --max-tokens 4096
    tool --token $TOKEN --password "${PASSWORD}"
    export TOKEN=$(cat /run/secrets/token)
    curl -H "Authorization: Bearer ${TOKEN}" https://example.com
    curl -u "$USER:$PASSWORD" https://example.com
    Bash(gh auth:*)
    Bash(cat secrets:*)
    Read(./secrets/**)
    Read(.env)
    mcp__vault__get_secret
    registry.example/team/auth:1.2.3
    registry.example/secret-service:bookworm
    registry.example/team/token:alpine
    nginx@sha256:2d711642b726b04401627ca9fbac32f5c8530fb1903cc4db02258717921a4881
    https://example.com:8443/a@b
    ssh://git@git.example:22/team/repo.git
    git@git.example:team/repo.git
    mailto:bob@example.com
    https://example.com/search?q=password&page=2
    postgres://app@db/app
    Reviews code for leaked passwords and tokens
    Uses Bearer authentication and Basic auth
    Never print the password or the token
    sk-learn
    task-management-service-v2-production
    hf_transfer hf_xet
    rd.luks.key=/etc/keys/root.key console=ttyS0,115200
    systemd-ask-password-console.service
    echo "checking token: done"
    {"name": "app", "max_tokens": 100, "auth": false}
    PasswordAuthentication no
    bob ALL=(ALL) NOPASSWD: ALL
    chmod 600 /etc/passwd && getent passwd bob
    /usr/lib/x86_64-linux-gnu/libQt5Core5Compat.so.6
    gpgkey=file:///etc/pki/rpm-gpg/KEY
    pkg==1.2.3 keyring>=24 secretstorage==3.3
    npx vitest run --pass-with-no-tests --reporter dot
    pytest -k password -p no:cacheprovider
    cargo test -p auth -- --nocapture
    git log -p --author bob
    grep -rn "password" src
    gitleaks detect --no-banner
    npx secretlint "**/*"
    detect-secrets scan --baseline .secrets.baseline
    docker build --secret id=npm,src=.npmrc .
    docker compose -p review up
    kubectl get secret db -o yaml
    gh auth token
    aws secretsmanager get-secret-value --secret-id db-main
    op read op://vault/item/password
    jq -r .token out.json
    openssl req -new -key server.key -out a.csr
    curl --key client.pem --cert client.crt https://example.com
    ssh-keygen -t ed25519 -N "" -f id
    useradd -m -u 1000 -g users bob
    chown -R app:app /srv
    rsync -avu build:/srv/a b
    scp bob@build:/srv/a .
    redis-cli -h cache -p 6379 ping
    tmux bind-key -n C-a send-prefix
    Bash(npm run test:*)
    Bash(git config --get user.name)
    WebFetch(domain:auth.example.com)
    Edit(src/token/**)
    @modelcontextprotocol/server-github@0.6.2
    mcp/postgres:16@sha256:abc
    http://auth:8080/health
    http://localhost:3000/login?next=/home
    arn:aws:secretsmanager:eu-north-1:123456789012:secret:db-main
    ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl bob@host
    sed -i 's/PermitEmptyPasswords yes/PermitEmptyPasswords no/' /etc/ssh/sshd_config
    passwd: files systemd
    auth required pam_unix.so
    if [ -z "$TOKEN" ]; then echo "TOKEN: missing"; fi
    for key in a b; do echo "$key"; done
    sorted(items, key=len)
    password: ${DB_PASSWORD}
    {"type":"object","properties":{"password":{"type":"string"}}}
    Basic checks before each commit
    rpm --import /etc/pki/key.asc
"""
# The credentials that are known to be shown: neither their names nor their shapes give them away.
MISSED = {"BUNDLE_GITHUB__COM", "the password is §", "[-t §]"}


class Sample(NamedTuple):
    label: str
    name: str  # of the variable
    value: str | list[str]  # a text, or a command's arguments
    secret: str = ""  # a piece of the credential that must not be seen


def _lines(table):
    return [line.strip().replace("⏎", "\n") for line in table.strip().splitlines()]


def _password(number, edition):
    """Too short and too plain to be told by its own shape."""
    return f"hunter{number:03}x{edition}"


def _token(pattern, chance):
    """The token, and a piece of its longest generated part."""
    text, longest = "", ""
    for literal, field, _, _ in string.Formatter().parse(pattern):
        part = "".join(chance.choices(ALPHABETS[field[0]], k=int(field[1:]))) if field else ""
        text += literal.replace("|", "").replace("⎵", " ").replace("⏎", "\n") + part
        longest = max(part, longest, key=len)
    return text, longest[4:16]


def credentials(edition=1, names=NAMES, texts=TEXTS, arguments=ARGUMENTS, tokens=TOKENS):
    """Each edition has other credentials in the same places."""
    samples, chance = [], random.Random(edition)
    for name in names.split():
        secret = _password(len(samples), edition)
        samples.append(Sample(name, name, secret, secret))
    for text in _lines(texts):
        secret = _password(len(samples), edition)
        samples.append(Sample(text, f"V{len(samples)}", text.replace("§", secret), secret))
    for line in _lines(arguments):
        secret = _password(len(samples), edition)
        samples.append(Sample(f"[{line}]", f"V{len(samples)}", line.replace("§", secret).split(), secret))
    for pattern in tokens.split():
        samples.append(Sample(pattern, f"V{len(samples)}", *_token(pattern, chance)))
    return samples


def lookalikes(variables=HARMLESS_VARIABLES, texts=HARMLESS_TEXTS):
    samples = [Sample(pair, *pair.split("=", 1)) for pair in variables.split()]
    return samples + [Sample(text, f"H{number}", text) for number, text in enumerate(_lines(texts))]
