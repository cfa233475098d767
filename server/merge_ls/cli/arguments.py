"""The arguments that several commands share."""

from argparse import ArgumentParser

PATH_HELP = "a folder, a file that images or profiles read, or a plain Image Customizer file"


def add_format(parser: ArgumentParser, *formats: str) -> None:
    parser.add_argument("--format", choices=formats, default=formats[0], help=f"default: {formats[0]}")


def add_path(parser: ArgumentParser) -> None:
    path = parser.add_argument("path", default=".", metavar="[PATH]", help=f"{PATH_HELP} (default: .)")
    # With nargs="?" it would count as left out wherever an option parts it from an earlier argument.
    path.required = False


def add_scope(parser: ArgumentParser) -> None:
    """Which cells and profiles are meant, and how they are read."""
    images = parser.add_argument_group("images")
    images.add_argument(
        "-s", "--select", action="append", default=[], metavar="AXIS=VALUE[,...]", help="only these cells"
    )
    images.add_argument("--cell", action="append", default=[], metavar="SLUG", help="only the cell with this slug")
    images.add_argument("--no-config-checks", action="store_true", help="don't check Image Customizer's keys")
    profiles = parser.add_argument_group("profiles")
    profiles.add_argument("--profile", metavar="NAME", help="this profile, with or without a local override")
    profiles.add_argument(
        "--heretic-home", default="", metavar="FOLDER", help="the global folder (default: ~/.heretic)"
    )
    profiles.add_argument("--show-secrets", action="store_true", help="print credentials instead of masking them")
