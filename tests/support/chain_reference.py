"""Image Customizer's chain of base configs on plain values: the reference that the effective config is held to.

It goes field by field, as the tool does, and leaves out every map and list that has nothing in it but `os.uki`.
"""

import copy
import posixpath

LAST_WINS = [
    *("os.hostname", "os.selinux.mode", "os.imageHistory", "os.bootloader.resetType"),
    *("os.packages.removePackageManager", "os.packages.snapshotTime"),
    *("output.image.path", "output.image.format", "output.image.cosi.compression.level"),
    *("output.artifacts.path", "output.selinuxPolicyPath", "pxe.bootstrapBaseUrl", "pxe.bootstrapFileUrl"),
    *("iso.initramfsType", "pxe.initramfsType", "iso.kdumpBootFiles", "pxe.kdumpBootFiles"),
]
JOINED = [
    *(
        f"{section}.{key}"
        for section in ("os", "iso", "pxe")
        for key in ("kernelCommandLine.extraCommandLine", "additionalFiles")
    ),
    *("os.groups", "os.users", "os.additionalDirs", "os.modules", "os.overlays", "os.packages.update"),
    *("scripts.postCustomization", "scripts.finalizeCustomization"),
]
UNITED = ["previewFeatures", "output.artifacts.items"]
OPPOSITES = [("os.packages.install", "os.packages.remove"), ("os.services.enable", "os.services.disable")]


def get(config, path):
    for key in path.split("."):
        config = config.get(key) if isinstance(config, dict) else None
    return config


def put(config, path, value):
    *above, last = path.split(".")
    for key in above:
        if config.get(key) is None:
            config[key] = {}
        config = config[key]
    config[last] = value


def items(config, path):
    return [item for item in get(config, path) or [] if item is not None]


def is_set(value):
    return value not in (None, "", [])


def pruned(value, name=""):
    if not isinstance(value, dict) or name == "uki":
        return value
    inner = {key: pruned(own, key) for key, own in value.items()}
    return {key: own for key, own in inner.items() if own not in ({}, []) or key == "uki"}


def chain_of(config, folder, files, seen):
    """Return each config with its folder, bases first. Raise ValueError if a file is reached twice."""
    chain = []
    for base in items(config, "baseConfigs"):
        path = posixpath.normpath(posixpath.join(folder, base["path"]))
        if path in seen:
            raise ValueError(path)
        seen.add(path)
        chain += chain_of(files[path], posixpath.dirname(path), files, seen)
    return [*chain, (config, folder)]


def resolved(config, folder, files):
    """Return one config with its package lists read, and with its paths starting from the top folder."""
    config = copy.deepcopy(config)

    def moved(path):
        return posixpath.normpath(posixpath.join(folder, path)) if path and folder else path

    for name in ("install", "remove", "update"):
        lists = [files[posixpath.normpath(moved(path))] for path in items(config, f"os.packages.{name}Lists")]
        listed = [package for content in lists for package in items(content, "packages")]
        put(config, f"os.packages.{name}", listed + items(config, f"os.packages.{name}"))
    for path in ("input.image.path", "output.image.path", "output.artifacts.path", "output.selinuxPolicyPath"):
        if get(config, path):
            put(config, path, moved(get(config, path)))
    for path in ("os.additionalFiles", "iso.additionalFiles", "pxe.additionalFiles", "os.additionalDirs"):
        for item in items(config, path):
            item.update({"source": moved(item["source"])} if "source" in item else {})
    for item in items(config, "scripts.postCustomization") + items(config, "scripts.finalizeCustomization"):
        item.update({"path": moved(item["path"])} if "path" in item else {})
    for user in items(config, "os.users"):
        if "sshPublicKeyPaths" in user:
            user["sshPublicKeyPaths"] = [moved(path) for path in user["sshPublicKeyPaths"]]
        if (get(user, "password.type") or "").endswith("-file"):
            user["password"]["value"] = moved(user["password"]["value"])
    return config


def effective(top, files):
    """`files` has the content of each file, by its path from the top config's folder."""
    chain = [resolved(config, folder, files) for config, folder in chain_of(top, "", files, set())]
    result = {}
    for config in chain:
        for path in LAST_WINS:
            if is_set(get(config, path)):
                put(result, path, get(config, path))
        if get(config, "os.uki") is not None:
            put(result, "os.uki", get(config, "os.uki"))
        for path in ("storage", "input.image"):
            if any(map(is_set, (get(config, path) or {}).values())):
                put(result, path, get(config, path))
        for one, other in OPPOSITES:
            for path, opposite in ((one, other), (other, one)):
                taken_back = [name.removesuffix(".service") for name in items(config, opposite)]
                kept = [name for name in items(result, path) if name.removesuffix(".service") not in taken_back]
                put(result, path, kept + items(config, path))
    for path in JOINED:
        put(result, path, [item for config in chain for item in items(config, path)])
    for path in UNITED:
        put(result, path, list(dict.fromkeys(item for config in chain for item in items(config, path))))
    updates = [get(config, "os.packages.updateExistingPackages") for config in chain]
    if any(update is not None for update in updates):
        put(result, "os.packages.updateExistingPackages", any(updates))
    return pruned(result)
