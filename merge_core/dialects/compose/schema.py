"""The fields of a Compose file. Any record also takes keys that start with `x-`."""

from dataclasses import replace

from merge_core.dialects.compose.short_syntax import DECIMAL, SIZE
from merge_core.model.schema import (
    ANY,
    BOOLEAN,
    INTEGER,
    NUMBER,
    STRING,
    TEXT,
    Field,
    Schema,
    either,
    list_of,
    map_of,
    record,
)

# Compose's own schema takes any string for these. It converts them last, so a later file can still replace a bad one.
CONVERTED_LAST: set[Schema] = set()


def _converted(pattern: str, expects: str, *others: Schema) -> Schema:
    """Return the schema of a value that may be a string, which Compose converts to another type."""
    string = Schema("string", pattern=pattern, expects=expects)
    CONVERTED_LAST.add(string)
    return Schema("either", options=(*others, string), expects=expects)


def _one_of(*values: str) -> Schema:
    return Schema("string", choices=values)


def _name_of(kind: str) -> Schema:
    return Schema("string", names=kind)


def _named(kind: str, value: Schema) -> Schema:
    return Schema("map", item=value, names=kind)


def _needed(schema: Schema, description: str) -> Field:
    return Field(schema, description, required=True)


NULL = Schema("null")
FLAG = _converted("(?i:true|false|y|yes|on|n|no|off)", "`true` or `false`", BOOLEAN)
COUNT = _converted(r"[-+]?[0-9]+", "a whole number", INTEGER)
QUANTITY = _converted(f"[-+]?{DECIMAL}", "a number", NUMBER)
_WHOLE = _converted(r"[-+]?[0-9]+", "a whole number", NUMBER)
_BYTES = _converted(SIZE, "a size such as `512m`", NUMBER)
_BYTES_AS_TEXT = _converted(SIZE, "a size such as `512m`")
_DURATION = _converted(r"[-+]?(0|((\d+\.?\d*|\.\d+)([nuµμm]?s|[mhdw]))+)", "a duration such as `1m30s`")
_FILE = _name_of("file")
_STRINGS = list_of(STRING)
_SET = list_of(STRING, unordered=True)
_STRING_OR_LIST = either(STRING, _STRINGS)
_PAIRS = either(map_of(TEXT), _SET)
_OPTIONS = map_of(either(STRING, NUMBER))
_COMMAND = either(STRING, _STRINGS, NULL)
_HOSTS = either(map_of(_STRING_OR_LIST), _SET)
_LIMIT = record(
    soft=_needed(COUNT, "The limit that applies."), hard=_needed(COUNT, "The most to which a process may raise it.")
)
_ULIMITS = map_of(either(*COUNT.options, _LIMIT))


def _grants(kind: str) -> Schema:
    grant = record(
        source=Field(_name_of(kind), f"The name of a top-level {kind}."),
        target=Field(STRING, "Where the file appears in the container."),
        uid=Field(STRING, "The file's owner."),
        gid=Field(STRING, "The file's group."),
        mode=Field(_converted("[-+]?[0-7]+", "an octal mode such as `0440`", NUMBER), "The file's permissions."),
    )
    return list_of(either(_name_of(kind), grant), named_by=("target", "source"), unordered=True)


_BUILD = record(
    context=Field(STRING, "The folder or Git URL that the build can read."),
    dockerfile=Field(STRING, "The Dockerfile's path, from the context."),
    dockerfile_inline=Field(STRING, "The Dockerfile's text, in place of a file."),
    target=Field(STRING, "The stage of the Dockerfile to build."),
    args=Field(_PAIRS, "Values for the Dockerfile's `ARG`s."),
    additional_contexts=Field(_PAIRS, "More sources that the Dockerfile can copy from, by name."),
    cache_from=Field(_STRINGS, "Where cached layers are looked for."),
    cache_to=Field(_STRINGS, "Where cached layers are stored."),
    entitlements=Field(_STRINGS, "Extra privileges for the build."),
    extra_hosts=Field(_HOSTS, "Lines for `/etc/hosts` during the build."),
    isolation=Field(STRING, "How Windows isolates the build."),
    labels=Field(_PAIRS, "Labels for the image."),
    network=Field(STRING, "The network that `RUN` steps use."),
    no_cache=Field(FLAG, "Whether every step runs again."),
    no_cache_filter=Field(_STRING_OR_LIST, "The stages that always run again."),
    platforms=Field(_SET, "The platforms to build for."),
    privileged=Field(FLAG, "Whether the build runs with all privileges."),
    provenance=Field(either(STRING, BOOLEAN), "Whether the image records how it was built."),
    pull=Field(FLAG, "Whether base images are always pulled."),
    sbom=Field(either(STRING, BOOLEAN), "Whether the image records its software."),
    secrets=Field(_grants("secret"), "The secrets that the build may read."),
    shm_size=Field(_BYTES, "The size of `/dev/shm` during the build."),
    ssh=Field(_PAIRS, "The SSH agents or keys that the build may use."),
    tags=Field(_SET, "More names for the image."),
    ulimits=Field(_ULIMITS, "Process limits during the build."),
)
_DEVICE_PATH = Field(STRING, "The device on the host.")
_RATES = list_of(record(path=_DEVICE_PATH, rate=Field(_BYTES, "The most per second.")), named_by=("path",))
_WEIGHT = Field(INTEGER, "The share of bandwidth, relative to other containers.")
_BLOCK_IO = record(
    device_read_bps=Field(_RATES, "Limits on bytes read."),
    device_read_iops=Field(_RATES, "Limits on read operations."),
    device_write_bps=Field(_RATES, "Limits on bytes written."),
    device_write_iops=Field(_RATES, "Limits on write operations."),
    weight=_WEIGHT,
    weight_device=Field(list_of(record(path=_DEVICE_PATH, weight=_WEIGHT)), "The share for single devices."),
)
_CREDENTIAL_SPEC = record(
    config=Field(STRING, "The config that holds it."),
    file=Field(STRING, "The file that holds it."),
    registry=Field(STRING, "The value in the Windows registry that holds it."),
)
_CONDITIONS = _one_of("service_started", "service_healthy", "service_completed_successfully")
_DEPENDENCY = record(
    condition=_needed(_CONDITIONS, "What to wait for."),
    required=Field(FLAG, "Whether this service needs the other one to be enabled."),
    restart=Field(FLAG, "Whether this service restarts when Compose updates the other one."),
)
_DEVICE_REQUEST = {
    "capabilities": Field(_SET, "What the devices must be able to do, such as `gpu`."),
    "count": Field(_converted(r"(?i:all)|[-+]?\d+", "a whole number or `all`", INTEGER), "How many to reserve."),
    "device_ids": Field(_SET, "Which devices to reserve."),
    "driver": Field(STRING, "The driver that provides them."),
    "options": Field(_PAIRS, "Settings for the driver."),
}
_RESERVED_DEVICE = record(**_DEVICE_REQUEST | {"capabilities": replace(_DEVICE_REQUEST["capabilities"], required=True)})
_AMOUNTS = {"cpus": Field(QUANTITY, "A number of cores."), "memory": Field(_BYTES_AS_TEXT, "An amount of memory.")}
_DISCRETE_RESOURCE = record(kind=Field(STRING, "What is counted."), value=Field(_WHOLE, "How many are needed."))
_GENERIC_RESOURCE = record(discrete_resource_spec=Field(_DISCRETE_RESOURCE, "A resource that comes in units."))
_RESERVATIONS = record(
    **_AMOUNTS,
    devices=Field(list_of(_RESERVED_DEVICE), "Devices such as GPUs."),
    generic_resources=Field(list_of(_GENERIC_RESOURCE), "Resources that the nodes advertise."),
)
_RESOURCES = record(
    limits=Field(record(**_AMOUNTS, pids=Field(COUNT, "A number of processes.")), "The most that a container gets."),
    reservations=Field(_RESERVATIONS, "The least that a container gets."),
)
_ROLLOUT = record(
    delay=Field(_DURATION, "The pause between groups of containers."),
    failure_action=Field(STRING, "What happens when a step fails."),
    max_failure_ratio=Field(QUANTITY, "The share of failures that is tolerated."),
    monitor=Field(_DURATION, "How long each step is watched for failure."),
    order=Field(_one_of("start-first", "stop-first"), "Whether the new container starts before the old one stops."),
    parallelism=Field(COUNT, "How many containers change at once."),
)
_RESTART_POLICY = record(
    condition=Field(STRING, "Which exits lead to a restart."),
    delay=Field(_DURATION, "The pause before a restart."),
    max_attempts=Field(COUNT, "How often to try."),
    window=Field(_DURATION, "How long a restart must last to count as a success."),
)
_PLACEMENT = record(
    constraints=Field(_SET, "Conditions that a node must meet."),
    max_replicas_per_node=Field(COUNT, "The most containers on one node."),
    preferences=Field(list_of(record(spread=Field(STRING, "A node label."))), "What to spread containers over."),
)
_DEPLOY = record(
    endpoint_mode=Field(STRING, "How clients find the containers."),
    labels=Field(_PAIRS, "Labels for the service itself, not for its containers."),
    mode=Field(STRING, "Whether there is a fixed number of containers or one for each node."),
    placement=Field(_PLACEMENT, "Which nodes run the containers."),
    replicas=Field(COUNT, "How many containers run."),
    resources=Field(_RESOURCES, "Limits and reservations."),
    restart_policy=Field(_RESTART_POLICY, "What happens when a container exits."),
    rollback_config=Field(_ROLLOUT, "How a failed update is undone."),
    update_config=Field(_ROLLOUT, "How containers are updated."),
)
_HOOK_FIELDS = {
    "environment": Field(_PAIRS, "Variables for the command."),
    "privileged": Field(FLAG, "Whether the command runs with all privileges."),
    "user": Field(STRING, "Who runs the command."),
    "working_dir": Field(STRING, "Where the command runs."),
}
_HOOK = record(command=_needed(_COMMAND, "What to run."), **_HOOK_FIELDS)
_PRE_START_HOOK = record(
    command=Field(_COMMAND, "What to run."),
    image=Field(STRING, "The image to run it in, if not the service's."),
    per_replica=Field(FLAG, "Whether it runs once for each container."),
    **_HOOK_FIELDS,
)
_WATCH = record(
    path=_needed(STRING, "The file or folder on the host."),
    action=_needed(_one_of("rebuild", "sync", "restart", "sync+restart", "sync+exec"), "What a change leads to."),
    target=Field(STRING, "Where changed files are copied to."),
    exec=Field(_HOOK, "The command of `sync+exec`."),
    ignore=Field(_STRING_OR_LIST, "Patterns of files that are not watched."),
    include=Field(_STRING_OR_LIST, "Patterns of the only files that are watched."),
    initial_sync=Field(BOOLEAN, "Whether files are also copied when watching starts."),
)
_DEVELOP = record(watch=Field(list_of(_WATCH, named_by=("path",)), "What `docker compose watch` reacts to."))
_DEVICE = record(
    source=replace(_DEVICE_PATH, required=True),
    target=Field(STRING, "The device in the container."),
    permissions=Field(STRING, "Any of `r`, `w` and `m`."),
)
_ENV_FILE = record(
    path=_needed(_FILE, "The file to read."),
    required=Field(FLAG, "Whether a missing file is an error."),
    format=Field(STRING, "With `raw`, quotes and `$` are taken literally."),
)
_EXTENDS = record(
    service=_needed(_name_of("base service"), "The service to copy."),
    file=Field(_FILE, "The file that defines it, if not this one."),
)
_HEALTHCHECK = record(
    test=Field(_STRING_OR_LIST, "The command that succeeds while the container is healthy."),
    disable=Field(FLAG, "Whether the image's own check is turned off."),
    interval=Field(_DURATION, "The time between checks."),
    retries=Field(_WHOLE, "How many failures in a row make the container unhealthy."),
    start_interval=Field(_DURATION, "The time between checks during `start_period`."),
    start_period=Field(_DURATION, "How long failures do not count after a start."),
    timeout=Field(_DURATION, "How long one check may take."),
)
_LOGGING = record(
    driver=Field(STRING, "Where the output goes."),
    options=Field(map_of(either(STRING, NUMBER, NULL)), "Settings for the driver."),
)
_MODEL_USE = record(
    endpoint_var=Field(STRING, "The variable that gets the model's URL."),
    model_var=Field(STRING, "The variable that gets the model's name."),
)
_ATTACHMENT = record(
    aliases=Field(_SET, "More host names for the service on this network."),
    driver_opts=Field(_OPTIONS, "Settings for the network's driver."),
    gw_priority=Field(NUMBER, "The network with the highest value gives the default route."),
    interface_name=Field(STRING, "The interface's name in the container."),
    ipv4_address=Field(STRING, "A fixed IPv4 address."),
    ipv6_address=Field(STRING, "A fixed IPv6 address."),
    link_local_ips=Field(_SET, "Link-local addresses."),
    mac_address=Field(STRING, "The interface's hardware address."),
    priority=Field(NUMBER, "Networks with higher values are connected first."),
)
_PORT = record(
    target=Field(COUNT, "The port in the container."),
    published=Field(either(STRING, INTEGER), "The port or range on the host."),
    host_ip=Field(STRING, "The host's address to listen on."),
    protocol=Field(STRING, "`tcp` or `udp`."),
    app_protocol=Field(STRING, "What is spoken on the port, such as `http`."),
    mode=Field(STRING, "In a swarm, `host` or `ingress`."),
    name=Field(STRING, "A name for people."),
)
_PROVIDER = record(
    type=_needed(STRING, "The plugin to call."),
    options=Field(map_of(either(STRING, NUMBER, BOOLEAN, list_of(TEXT))), "Settings for the plugin."),
)
_BIND_OPTIONS = record(
    create_host_path=Field(FLAG, "Whether a missing source folder is created."),
    propagation=Field(STRING, "Whether mounts below it are shared with the host."),
    recursive=Field(_one_of("enabled", "disabled", "writable", "readonly"), "How mounts below the source appear."),
    selinux=Field(_one_of("z", "Z"), "Relabels the source as shared (`z`) or private (`Z`)."),
)
_SUBPATH = Field(STRING, "The folder in it to mount, in place of its root.")
_VOLUME_OPTIONS = record(
    labels=Field(_PAIRS, "Labels for the volume."),
    nocopy=Field(FLAG, "Whether a new volume stays empty instead of getting the image's files."),
    subpath=_SUBPATH,
)
_TMPFS_OPTIONS = record(mode=Field(NUMBER, "The folder's permissions."), size=Field(_BYTES, "The most that it holds."))
_MOUNT = record(
    type=_needed(_one_of("bind", "volume", "tmpfs", "cluster", "npipe", "image"), "What is mounted."),
    source=Field(_name_of("volume"), "A top-level volume, a path on the host or an image."),
    target=Field(STRING, "The path in the container."),
    read_only=Field(FLAG, "Whether the container may only read it."),
    consistency=Field(STRING, "How closely the host's and the container's views must agree."),
    bind=Field(_BIND_OPTIONS, "Settings for a path on the host."),
    image=Field(record(subpath=_SUBPATH), "Settings for an image."),
    tmpfs=Field(_TMPFS_OPTIONS, "Settings for a folder in memory."),
    volume=Field(_VOLUME_OPTIONS, "Settings for a volume."),
)
_CONTAINER_NAME = Schema(
    "string", pattern=r"(?s).*[a-zA-Z0-9][a-zA-Z0-9_.-].*", expects="a name of at least two letters or digits"
)
_PULL_POLICY = Schema(
    "string",
    choices=("always", "never", "missing", "build", "daily", "weekly"),
    pattern=r"always|never|build|if_not_present|missing|refresh|daily|weekly|every_([0-9]+[wdhms])+",
    expects="`always`, `never`, `missing`, `build`, `daily`, `weekly` or a period such as `every_12h`",
)


def _ranged(schema: Schema, minimum: int, maximum: int | None = None) -> Schema:
    return either(Schema("integer", minimum=minimum, maximum=maximum), schema.options[-1])


def _uses(kind: str, settings: Schema) -> Schema:
    return either(list_of(_name_of(kind), unordered=True), _named(kind, settings))


SERVICE = record(
    image=Field(STRING, "The image that the containers run."),
    build=Field(either(STRING, _BUILD), "How to build the image."),
    command=Field(_COMMAND, "Takes the place of the image's `CMD`."),
    entrypoint=Field(_COMMAND, "Takes the place of the image's `ENTRYPOINT`."),
    environment=Field(_PAIRS, "The container's variables. A key without a value takes it from the shell or `.env`."),
    env_file=Field(
        either(_FILE, list_of(either(_FILE, _ENV_FILE), named_by=("path",))),
        "Files of variables for the container. `environment` wins over them.",
    ),
    ports=Field(list_of(either(STRING, INTEGER, _PORT), named_by=("target",), unordered=True), "Ports on the host."),
    volumes=Field(
        list_of(either(_name_of("volume"), _MOUNT), named_by=("target",), unordered=True),
        "Volumes and paths on the host that are mounted in the container.",
    ),
    depends_on=Field(_uses("service", _DEPENDENCY), "The services that start first."),
    networks=Field(_uses("network", either(_ATTACHMENT, NULL)), "The networks to join, in place of `default`."),
    extends=Field(either(_name_of("base service"), _EXTENDS), "Another service that this one starts as a copy of."),
    annotations=Field(_PAIRS, "Metadata for the container runtime."),
    attach=Field(FLAG, "Whether `up` shows the service's output."),
    blkio_config=Field(_BLOCK_IO, "Limits on disk traffic."),
    cap_add=Field(_SET, "Linux capabilities to grant."),
    cap_drop=Field(_SET, "Linux capabilities to withhold."),
    cgroup=Field(_one_of("host", "private"), "The cgroup namespace to use."),
    cgroup_parent=Field(STRING, "The cgroup that the container is placed under."),
    configs=Field(_grants("config"), "The configs that appear as files in the container."),
    container_name=Field(_CONTAINER_NAME, "A fixed name, which allows only one container."),
    cpu_count=Field(_ranged(COUNT, 0), "How many CPUs a Windows container may use."),
    cpu_percent=Field(_ranged(QUANTITY, 0, 100), "The share of CPU time for a Windows container."),
    cpu_period=Field(_WHOLE, "The scheduler's period, in microseconds."),
    cpu_quota=Field(_WHOLE, "The CPU time in each period, in microseconds."),
    cpu_rt_period=Field(_WHOLE, "The real-time scheduler's period, in microseconds."),
    cpu_rt_runtime=Field(_WHOLE, "The real-time CPU time in each period, in microseconds."),
    cpu_shares=Field(_WHOLE, "The share of CPU time, relative to other containers."),
    cpus=Field(QUANTITY, "How many cores the container may use."),
    cpuset=Field(STRING, "Which cores the container may use, such as `0-3`."),
    credential_spec=Field(_CREDENTIAL_SPEC, "The managed service account of a Windows container."),
    deploy=Field(either(_DEPLOY, NULL), "Replicas, resources and updates."),
    develop=Field(either(_DEVELOP, NULL), "Settings for working on the service's source."),
    device_cgroup_rules=Field(_SET, "Rules for which devices the container may open."),
    devices=Field(list_of(either(STRING, _DEVICE), named_by=("target",)), "The host's devices to pass in."),
    dns=Field(_STRING_OR_LIST, "The name servers to ask."),
    dns_opt=Field(_SET, "Options for the resolver."),
    dns_search=Field(_STRING_OR_LIST, "The domains in which short names are looked up."),
    domainname=Field(STRING, "The container's domain."),
    expose=Field(list_of(either(STRING, INTEGER), unordered=True), "Ports for other containers, not for the host."),
    external_links=Field(_SET, "Containers outside the project to link to."),
    extra_hosts=Field(_HOSTS, "Lines for the container's `/etc/hosts`."),
    gpus=Field(either(_one_of("all"), list_of(replace(record(**_DEVICE_REQUEST), open=True))), "The GPUs to use."),
    group_add=Field(list_of(either(STRING, NUMBER), unordered=True), "More groups for the container's user."),
    healthcheck=Field(_HEALTHCHECK, "How to tell that the container works."),
    hostname=Field(STRING, "The container's host name."),
    init=Field(FLAG, "Whether a small init process forwards signals and reaps children."),
    ipc=Field(STRING, "The IPC namespace to use, such as `service:NAME`."),
    isolation=Field(STRING, "How Windows isolates the container."),
    label_file=Field(either(_FILE, list_of(_FILE)), "Files of labels. `labels` wins over them."),
    labels=Field(_PAIRS, "Labels for the container."),
    links=Field(list_of(_name_of("service"), unordered=True), "Services to start first, each with an optional alias."),
    logging=Field(_LOGGING, "What happens to the container's output."),
    mac_address=Field(STRING, "The container's hardware address."),
    mem_limit=Field(_BYTES, "The most memory that the container gets."),
    mem_reservation=Field(_BYTES, "The memory that the container keeps when the host runs short."),
    mem_swappiness=Field(_BYTES, "How readily the container's memory is swapped, from 0 to 100."),
    memswap_limit=Field(_BYTES, "The most memory and swap together."),
    models=Field(_uses("model", either(_MODEL_USE, NULL)), "The AI models that the service calls."),
    network_mode=Field(STRING, "Takes the place of `networks`, such as `host` or `service:NAME`."),
    oom_kill_disable=Field(FLAG, "Whether the container is spared when memory runs out."),
    oom_score_adj=Field(_ranged(COUNT, -1000, 1000), "How early the container is killed when memory runs out."),
    pid=Field(STRING, "The process namespace to use, such as `host`."),
    pids_limit=Field(_WHOLE, "The most processes in the container."),
    platform=Field(STRING, "The image's system and architecture, such as `linux/arm64`."),
    post_start=Field(list_of(_HOOK), "Commands that run after the container starts."),
    pre_start=Field(list_of(_PRE_START_HOOK), "Commands that must finish before the container starts."),
    pre_stop=Field(list_of(_HOOK), "Commands that run before the container stops."),
    privileged=Field(FLAG, "Whether the container gets all privileges."),
    profiles=Field(_SET, "The service starts only if one of these is enabled."),
    provider=Field(_PROVIDER, "A plugin that runs the service in place of a container."),
    pull_policy=Field(_PULL_POLICY, "When the image is pulled."),
    pull_refresh_after=Field(STRING, "How old the image may get under the policy `refresh`."),
    read_only=Field(FLAG, "Whether the container's own file system is read-only."),
    restart=Field(STRING, "When to restart: `no`, `always`, `on-failure` or `unless-stopped`."),
    runtime=Field(STRING, "The container runtime, such as `runc`."),
    scale=Field(COUNT, "How many containers run."),
    secrets=Field(_grants("secret"), "The secrets that appear as files in the container."),
    security_opt=Field(_SET, "Options for SELinux, AppArmor and seccomp."),
    shm_size=Field(_BYTES, "The size of `/dev/shm`."),
    stdin_open=Field(FLAG, "Whether standard input stays open."),
    stop_grace_period=Field(_DURATION, "How long a container gets to stop before it is killed."),
    stop_signal=Field(STRING, "The signal that asks the container to stop."),
    storage_opt=Field(map_of(ANY), "Settings for the storage driver."),
    sysctls=Field(_PAIRS, "Kernel parameters for the container."),
    tmpfs=Field(_STRING_OR_LIST, "Folders that are kept in memory."),
    tty=Field(FLAG, "Whether the container gets a terminal."),
    ulimits=Field(_ULIMITS, "Process limits, such as `nofile`."),
    use_api_socket=Field(BOOLEAN, "Whether the container may control the Docker engine."),
    user=Field(STRING, "Who runs the container's process."),
    userns_mode=Field(STRING, "The user namespace to use."),
    uts=Field(STRING, "The host name's namespace to use."),
    volumes_from=Field(list_of(_name_of("service")), "Services or containers whose mounts are shared."),
    working_dir=Field(STRING, "Where the container's process starts."),
)

_NAME = Field(STRING, "The name in Docker, without the project's prefix.")
_RESOURCE_FIELDS = {
    "name": _NAME,
    "external": Field(either(*FLAG.options, record(name=_NAME)), "Whether it exists already, outside the project."),
    "labels": Field(_PAIRS, "Labels for it."),
}
_DRIVER_FIELDS = {
    "driver": Field(STRING, "The driver that provides it."),
    "driver_opts": Field(_OPTIONS, "Settings for the driver."),
}
_CONTENT_FIELDS = {
    "file": Field(_FILE, "The file that holds its content."),
    "environment": Field(_name_of("variable"), "The variable that holds its content."),
    "template_driver": Field(STRING, "The template language that its content is in."),
}
_SUBNET = record(
    subnet=Field(STRING, "The addresses, such as `10.0.0.0/24`."),
    aux_addresses=Field(map_of(STRING), "Addresses that the driver keeps for itself."),
    gateway=Field(STRING, "The gateway's address."),
    ip_range=Field(STRING, "The part of the subnet that containers get."),
)
_IPAM = record(
    config=Field(list_of(_SUBNET, named_by=("subnet",)), "The subnets."),
    driver=Field(STRING, "The driver that hands out addresses."),
    options=Field(map_of(STRING), "Settings for the driver."),
)
_NETWORK = record(
    **_RESOURCE_FIELDS,
    **_DRIVER_FIELDS,
    attachable=Field(FLAG, "Whether containers outside the project may join."),
    enable_ipv4=Field(FLAG, "Whether containers get IPv4 addresses."),
    enable_ipv6=Field(FLAG, "Whether containers get IPv6 addresses."),
    internal=Field(FLAG, "Whether the network is cut off from the outside."),
    ipam=Field(_IPAM, "How addresses are handed out."),
)
_VOLUME = record(**_RESOURCE_FIELDS, **_DRIVER_FIELDS)
_SECRET = record(**_CONTENT_FIELDS, **_RESOURCE_FIELDS, **_DRIVER_FIELDS)
_CONFIG = record(**_CONTENT_FIELDS, content=Field(STRING, "Its content."), **_RESOURCE_FIELDS)
_MODEL = record(
    model=_needed(STRING, "The model to pull."),
    context_size=Field(INTEGER, "How many tokens the model sees."),
    name=_NAME,
    runtime_flags=Field(_STRINGS, "Arguments for the inference engine."),
)
_FILES = either(_FILE, list_of(_FILE))
_INCLUDE = record(
    path=Field(_FILES, "The file, or several that are merged in this order."),
    env_file=Field(_FILES, "The files that set its variables, in place of its `.env`."),
    project_directory=Field(STRING, "Where its paths start, in place of its own folder."),
)

# The top-level keys whose entries have names, each with what one entry is called.
SECTIONS = {f"{kind}s": kind for kind in ("service", "network", "volume", "secret", "config", "model")}
PROJECT = record(
    services=Field(_named("service", SERVICE), "The containers to run."),
    networks=Field(_named("network", either(_NETWORK, NULL)), "The networks that services can join."),
    volumes=Field(_named("volume", either(_VOLUME, NULL)), "The volumes that services can mount."),
    secrets=Field(_named("secret", _SECRET), "The secrets that services can be granted."),
    configs=Field(_named("config", _CONFIG), "The files that services can be given."),
    models=Field(_named("model", _MODEL), "The AI models that services can call."),
    include=Field(list_of(either(_FILE, _INCLUDE)), "Other projects whose services and resources join this one."),
    name=Field(STRING, "The project's name, which prefixes those of its containers."),
    version=Field(STRING, "Compose ignores this."),
)
PROJECT = record(**{name: replace(field, variables=True) for name, field in PROJECT.fields.items()})
VARIABLES = map_of(STRING)
