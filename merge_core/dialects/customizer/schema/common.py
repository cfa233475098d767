"""Links to Image Customizer's documentation, and the schemas that several sections share."""

from merge_core.model.schema import TEXT, Field, FileField, Schema, list_of, record

DOCS = "https://microsoft.github.io/azure-linux-image-tools/imagecustomizer/api/configuration"

# A schema and its help, then the type named in the key's heading if the schema doesn't imply it.
Entry = tuple[Schema, str] | tuple[Schema, str, str]

_HEADING_TYPES = {"text": "string", "integer": "int", "boolean": "bool", "map": "mapstring-string"}


def page(name: str, /, **entries: Entry) -> Schema:
    """Build the record that one documentation page describes, with each key linked to its heading."""
    return record(
        **{key: Field(entry[0], entry[1], link=_link(name, key, entry)) for key, entry in entries.items()},
    )


def _link(name: str, key: str, entry: Entry) -> str:
    # Headings read "key [type]", and a record's type is usually named after its key.
    schema = entry[0].under(None) if entry[0].kind == "list" else entry[0]
    heading_type = entry[2] if len(entry) == 3 else _HEADING_TYPES.get(schema.kind, key)
    return f"{DOCS}/{name}.html#{key.lower()}-{heading_type.lower()}"


TEXTS = list_of(TEXT)
NAMES = list_of(TEXT, unordered=True)
HOST_PATH = Schema("text", names="file", file=FileField(kind="file"))
HOST_FOLDER = Schema("text", names="file", file=FileField(kind="folder"))

PERMISSIONS = Schema("text", pattern="0*[0-7]{1,3}", expects='octal permissions up to 777, such as "644"')

KERNEL_COMMAND_LINE = page(
    "kernelcommandline",
    extraCommandLine=(TEXTS, "Arguments appended to the kernel's command line."),
)

ADDITIONAL_FILE = page(
    "additionalfile",
    source=(HOST_PATH, "File on the build host to copy in. Give this or `content`."),
    content=(TEXT, "Text that the new file holds. Give this or `source`."),
    destination=(TEXT, "Where the file ends up in the image."),
    permissions=(PERMISSIONS, 'Octal mode of the new file, such as "644".'),
)
ADDITIONAL_FILES = list_of(ADDITIONAL_FILE, named_by=("destination",))


def suggesting(*choices: str) -> Schema:
    """Build the schema of a field whose validation takes any text, although only these choices work."""
    return Schema("text", pattern="(?s).*", choices=choices)
