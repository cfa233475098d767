"""The `input` section: where the base image comes from."""

from merge_core.dialects.customizer.schema.common import page
from merge_core.model.schema import TEXT, FileField, Schema, either

# A base image is downloaded or built, and is too large to check in, so a sound checkout lacks it.
BASE_IMAGE_FILE = FileField(report_missing=False)

OCI_PLATFORM = either(
    Schema("text", pattern="[^/]*(?:/[^/]*)?", expects="a platform such as linux or linux/amd64"),
    page(
        "ociplatform",
        os=(TEXT, "Operating system to pick, usually `linux`."),
        architecture=(TEXT, "Processor type to pick, such as `amd64` or `arm64`."),
    ),
)

OCI_IMAGE = either(
    TEXT,
    page(
        "ociimage",
        uri=(TEXT, "Registry reference of an artifact that holds one disk image."),
        platform=(
            OCI_PLATFORM,
            "Which build of a multi-platform artifact to take. Defaults to Linux on the host's architecture.",
            "ociPlatform",
        ),
    ),
)

AZURE_LINUX_IMAGE = page(
    "azurelinuximage",
    version=(
        Schema("text", pattern=r"[0-9]+\.[0-9]+(?:\.[0-9]+)?", expects="a version such as 3.0 or 3.0.20250910"),
        "A release such as 3.0 for its newest build, or with a date appended for a fixed one.",
    ),
    variant=(TEXT, "Which of the published images to take, such as `minimal-os`."),
)

INPUT_IMAGE = page(
    "inputImage",
    path=(Schema("text", names="file", file=BASE_IMAGE_FILE), "A vhd, vhdx, qcow2 or raw file on the build host."),
    oci=(OCI_IMAGE, "An image pulled from an OCI registry. Needs the `input-image-oci` preview feature.", "ociImage"),
    azureLinux=(
        AZURE_LINUX_IMAGE,
        "An official image pulled from Microsoft's registry. Needs the `input-image-oci` preview feature.",
        "azureLinuxImage",
    ),
)

INPUT = page(
    "input",
    image=(INPUT_IMAGE, "One of `path`, `oci` or `azureLinux`. An image on the command line wins.", "inputImage"),
)
