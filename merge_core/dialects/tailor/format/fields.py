"""The fields of image.yaml, of fragments and of tailor.yaml."""

from dataclasses import replace

from merge_core.dialects.customizer.schema import CONFIG
from merge_core.dialects.customizer.schema.inputs import BASE_IMAGE_FILE
from merge_core.model.schema import (
    BOOLEAN,
    NUMBER,
    STRING,
    TEXT,
    Field,
    FileField,
    Schema,
    choice,
    either,
    list_of,
    map_of,
    open_record,
    record,
)

IMAGE_FILE = "image.yaml"
MANIFEST_FILE = "tailor.yaml"
FEATURE = "feature"
INPUTS = "inputs."  # starts the name of a variable that stands for an input's path
ARCH = choice("amd64", "arm64")
FORMAT = choice("cosi", "vhd", "vhd-fixed", "vhdx", "qcow2", "raw", "iso", "pxe-dir", "pxe-tar", "baremetal-image")
# Each kind of base, with the further keys that it reads.
BASE_KINDS: dict[str, tuple[str, ...]] = {
    "path": ("arch",),
    "oci": (),
    "azureLinux": (),
    "ref": (),
    "image": ("output", "cell"),
}


def _required(schema: Schema, help: str) -> Field:
    return Field(schema, help, required=True)


def _defaulted(schema: Schema, help: str) -> Field:
    """Return a field that may be left out, but may not be null."""
    return Field(schema, help, nullable=False)


def _naming(schema: Schema, kind: str) -> Schema:
    return replace(schema, names=kind)


def _path(schema: Schema, use: FileField) -> Schema:
    return replace(schema, names="file", file=use)


_NUMBER = "(0|[1-9][0-9]{0,19})"
_PRE_RELEASE_PART = "(0|[1-9][0-9]*|[0-9]*[A-Za-z-][0-9A-Za-z-]*)"
_BUILD_PART = "[0-9A-Za-z-]+"
_SEMVER = Schema(
    "text",
    pattern=(
        rf"{_NUMBER}\.{_NUMBER}\.{_NUMBER}"
        rf"(-{_PRE_RELEASE_PART}(\.{_PRE_RELEASE_PART})*)?(\+{_BUILD_PART}(\.{_BUILD_PART})*)?"
    ),
    expects="a version such as 1.2.0 or 1.2.0-rc.1, whose numbers have no leading zeros",
)
_ARTIFACTS = choice("managed", "scratch", "strip")


# Where a field has several forms, tailor types its scalars first, so text must be a real string.
def _container(text: Schema) -> dict[str, Field]:
    return {
        "container": _required(text, "The container image, without its tag."),
        "tag": Field(text, "The tag to pull."),
        "pull": _defaulted(choice("always", "missing", "never"), "When to pull the container. Default: `missing`."),
    }


def _toolchain(text: Schema) -> Schema:
    return record(
        name=_required(text, "The name that images choose it by."),
        version=Field(_SEMVER, "The Image Customizer version, and the tag if there is no `tag`."),
        **_container(text),
    )


def _outputs(text: Schema) -> Schema:
    return list_of(
        record(
            format=_required(FORMAT, "The file format to build."),
            cosiCompressionLevel=Field(Schema("integer", minimum=0, maximum=255), "How hard to compress a COSI file."),
            name=Field(text, "A name for the artifact."),
            compression=Field(choice("zstd"), "Compresses the built file. Not for cosi, iso or pxe formats."),
        )
    )


_OCI = Field(
    record(
        uri=_required(STRING, "The artifact's reference in its registry."),
        platform=Field(STRING, "Such as `linux/arm64`. It must agree with the cell's architecture."),
    ),
    "A base image in an OCI registry.",
    nullable=False,
)
_AZURE_LINUX = Field(
    record(
        version=_required(STRING, 'The release, in quotes: `"3.0"`.'),
        variant=_required(STRING, "The flavour, such as `minimal-os`."),
    ),
    "A published Azure Linux image as the base.",
    nullable=False,
)
_PRODUCER_OUTPUT = Field(FORMAT, "Which of that image's formats to take, if it has several.")
_PINS = "Values for those axes of that image which this one lacks or should not follow."
BASE = open_record(
    path=_defaulted(_path(STRING, BASE_IMAGE_FILE), "A base image file, from the image's folder."),
    arch=Field(ARCH, "The architecture of the file at `path`."),
    oci=_OCI,
    azureLinux=_AZURE_LINUX,
    ref=_defaulted(_naming(STRING, "base image"), "An entry of `baseImages` in tailor.yaml."),
    image=_defaulted(_naming(STRING, "image"), "Another image of the workspace, whose output is the base."),
    output=_PRODUCER_OUTPUT,
    cell=_defaulted(map_of(STRING), _PINS),
)
SOURCE = open_record(oci=_OCI, azureLinux=_AZURE_LINUX)
SOURCE_KINDS: dict[str, tuple[str, ...]] = {"oci": (), "azureLinux": ()}
OUTPUTS = _outputs(STRING)

_VALUE = _naming(STRING, "value")
_VALUES = either(_VALUE, list_of(_VALUE))
_SELECTORS = list_of(Schema("map", item=_VALUES, names="axis"))
_match_fields: dict[str, Field] = {}
MATCH = Schema("record", fields=_match_fields, item=_VALUES, names="axis")
_match_fields |= {
    "all": Field(list_of(MATCH), "Holds if every condition in the list does."),
    "any": Field(list_of(MATCH), "Holds if a condition in the list does."),
    "not": Field(MATCH, "Holds if this condition does not."),
    FEATURE: Field(_VALUES, "Holds if the image's `features` has one of these."),
}

_LAYERED = {
    "config": Field(
        CONFIG,
        "The Image Customizer configuration. Maps merge, lists append, and scalars must agree unless `$set` is used.",
        directives=True,
        includes=True,
        variables=True,
    ),
    "base": Field(
        BASE,
        "The image to start from: exactly one of `path`, `oci`, `azureLinux`, `ref` and `image`.",
        directives=True,
        variables=True,
    ),
    "outputs": Field(OUTPUTS, "What to build. Default: the workspace's outputs, else cosi.", directives=True),
    "params": Field(
        map_of(either(STRING, NUMBER, BOOLEAN)),
        "Values for `${name}`. Layers add params, and may not change one.",
        nullable=False,
        variables=True,
    ),
    "rpmSources": _defaulted(list_of(_naming(TEXT, "file")), "Package folders and .repo files. Layers add to them."),
    "extraParams": _defaulted(
        list_of(record(param=_required(TEXT, "The flag."), value=Field(TEXT, "Its value, joined to it with `=`."))),
        "Further flags for Image Customizer. Layers add to them.",
    ),
    "skip": Field(BOOLEAN, "Leaves these cells out unless they are asked for. The last layer decides."),
}
MERGED = record(**_LAYERED)
FRAGMENT = open_record(match=Field(MATCH, "Narrows the cells that this fragment applies to."), **_LAYERED)

IMAGE = record(
    name=_required(TEXT, "The image's name, which starts the slug of each of its cells."),
    matrix=Field(
        map_of(list_of(TEXT)), "The axes and their values. Fragments of a later axis are merged later, and win."
    ),
    selectors=Field(
        record(
            include=_defaulted(_SELECTORS, "Keeps only the cells that match one of these."),
            exclude=_defaulted(_SELECTORS, "Drops the cells that match one of these."),
        ),
        "Which cells of the matrix exist.",
    ),
    features=_defaulted(list_of(TEXT), "Switches on `by-feature/<name>.yaml`, in this order."),
    # tailor reads these by type before it merges, so they take no directives here.
    **_LAYERED
    | {
        "base": replace(_LAYERED["base"], directives=False),
        "outputs": replace(_LAYERED["outputs"], directives=False),
        "skip": _defaulted(BOOLEAN, "Leaves the image out unless it is asked for by name."),
    },
    toolchain=Field(
        either(_naming(STRING, "toolchain"), _toolchain(STRING)),
        "The Image Customizer container: a name from tailor.yaml, or a definition.",
    ),
    toolsDir=Field(
        record(
            source=_required(
                either(_naming(STRING, "tools source"), record(**_container(STRING))),
                "A name from `toolsDirSources`, or a container.",
            )
        ),
        "A package manager for bases that have none. Needs `tools-dir` in this file's `config.previewFeatures`.",
    ),
    operation=Field(choice("customize", "convert"), "Whether to apply the config, or only change the format."),
    outputArtifacts=Field(_ARTIFACTS, "What becomes of the config's `output.artifacts`."),
    signing=Field(
        either(BOOLEAN, _naming(STRING, "signing profile")),
        "A signing profile of tailor.yaml, or `true` for the default one.",
    ),
    extraDependencies=_defaulted(
        list_of(_path(TEXT, FileField(only_forces_rebuild=True))), "Files and folders whose change forces a rebuild."
    ),
    dependsOn=_defaulted(list_of(_naming(TEXT, "image")), "Images that must be built first."),
    inputs=_defaulted(
        list_of(
            record(
                name=_required(TEXT, "`${inputs.NAME}` in `config` becomes the artifact's path."),
                image=_required(_naming(TEXT, "image"), "The image that builds it."),
                output=_PRODUCER_OUTPUT,
                cell=_defaulted(map_of(TEXT), _PINS),
            )
        ),
        "Artifacts of other images that this one uses.",
    ),
    fragments=_defaulted(
        list_of(FRAGMENT), "Fragments chosen by `match`, merged before the by-* files. Not in a tailor release yet."
    ),
)

_RUNTIME = record(
    engine=Field(choice("docker", "podman", "auto"), "The container engine."),
    host=Field(TEXT, "The engine's socket or address."),
    privileged=Field(BOOLEAN, "Whether the build container is privileged."),
    buildDirBase=Field(TEXT, "The folder for scratch space."),
    logLevel=Field(choice("panic", "fatal", "error", "warn", "info", "debug", "trace"), "Image Customizer's detail."),
    imageCacheDir=Field(TEXT, "Where downloaded base images are kept."),
    logDir=Field(TEXT, "Where each cell's log is kept."),
    janitorImage=Field(
        record(container=_required(TEXT, "The container image."), tag=Field(TEXT, "Its tag.")),
        "The container that cleans up files owned by root.",
    ),
    mounts=Field(
        record(
            hostRoot=Field(TEXT, "Where the host's paths appear in the container."),
            dev=Field(BOOLEAN, "Whether to mount /dev."),
            extraPaths=_defaulted(
                list_of(
                    record(
                        path=_required(TEXT, "A path on the host."),
                        access=_defaulted(choice("ro", "rw"), "Whether the build may write there."),
                    )
                ),
                "More paths to mount.",
            ),
        ),
        "What the build container sees of the host.",
    ),
)
_KEYPAIR_FILE = replace(TEXT, file=FileField(only_if=("backend", ("keypair",))))
_SIGNING_PROFILE = record(
    backend=_required(choice("local-test-ca", "keypair", "azure-key-vault"), "Where the key comes from."),
    key=Field(_KEYPAIR_FILE, "The private key's file, for `keypair`."),
    cert=Field(_KEYPAIR_FILE, "The certificate's file, for `keypair`."),
    vault=Field(TEXT, "The vault's URL, for `azure-key-vault`."),
    certificate=Field(TEXT, "The certificate's name, for `azure-key-vault`."),
    publishCaCert=Field(TEXT, "Where to write the test CA's certificate."),
)
MANIFEST = record(
    schemaVersion=_required(Schema("integer", minimum=1, maximum=1), "The version of this file's format."),
    previewFeatures=_defaulted(list_of(choice("signing")), "tailor features that must be asked for."),
    toolchains=_required(
        record(
            default=_required(_naming(TEXT, "toolchain"), "The entry for images that name none."),
            entries=_required(list_of(_toolchain(TEXT)), "The containers, each with a name of its own."),
        ),
        "The Image Customizer containers.",
    ),
    toolsDirSources=_defaulted(
        list_of(record(name=_required(TEXT, "The name that `toolsDir.source` uses."), **_container(TEXT))),
        "Containers that can serve as an image's tools directory.",
    ),
    runtime=Field(_RUNTIME, "How builds are run."),
    defaults=Field(
        record(
            outputs=Field(_outputs(TEXT), "The outputs of cells that have none."),
            outputArtifacts=Field(_ARTIFACTS, "`outputArtifacts` for images that don't set it."),
        ),
        "What images get unless they say otherwise.",
    ),
    signing=Field(
        record(
            default=Field(_naming(TEXT, "signing profile"), "The profile for `signing: true`."),
            profiles=_defaulted(map_of(_SIGNING_PROFILE), "The profiles by name."),
        ),
        "How images are signed.",
    ),
    baseImages=Field(
        list_of(
            record(
                name=_required(TEXT, "The name that `base.ref` uses."),
                path=_required(_path(TEXT, BASE_IMAGE_FILE), "The file, from this folder."),
                arch=Field(ARCH, "Its architecture."),
                source=Field(SOURCE, "Where to download it from."),
            )
        ),
        "Base image files that images share by name.",
    ),
    export=Field(
        record(
            outputDir=_required(TEXT, "Where the rendered configs go."),
            scope=_defaulted(choice("configsOnly"), "What to export."),
            images=_defaulted(list_of(_naming(TEXT, "image")), "The images to export. Default: all."),
        ),
        "Settings for `tailor export`.",
    ),
    images=Field(
        record(
            members=Field(list_of(TEXT), "Folders with an image.yaml; `*` for all those next to this file."),
            exclude=_defaulted(list_of(TEXT), "Folder names to leave out."),
            inline=_defaulted(list_of(IMAGE), "Images that are defined right here. tailor 1.2 cannot build them."),
            autoDiscover=_defaulted(list_of(TEXT), "More folders whose subfolders are images."),
        ),
        "Which images belong to the workspace. Default: every `*/image.yaml`.",
    ),
)


def without_fields(schema: Schema, *names: str) -> Schema:
    return record(**{name: field for name, field in schema.fields.items() if name not in names})
