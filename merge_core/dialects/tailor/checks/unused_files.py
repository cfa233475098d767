"""Files that nothing names, beside others that are named: most likely left over from a rename or a removal.

People delete what this points at, so any sign that a file is in use counts, be it only a mention in a script.
"""

import os
import re
from collections.abc import Iterator
from itertools import islice

from merge_core.base.codes import Code
from merge_core.base.findings import Finding, is_silenced
from merge_core.base.text import Document, Span, start_of
from merge_core.base.words import quoted
from merge_core.db.queries import Files
from merge_core.dialects.tailor import manifest as manifests
from merge_core.dialects.tailor.format.fields import IMAGE_FILE, MANIFEST_FILE
from merge_core.dialects.tailor.image import Image
from merge_core.syntax.nodes import Node, Scalar

_YAML = (".yaml", ".yml")
_SCRIPTS = (".sh", ".bash", ".py", ".ps1")
# Hidden files, backups and what is written for people.
_NO_PAYLOAD = re.compile(r"^\.|^(readme|licen[cs]e|notice|owners|codeowners)\b|(\.md|\.rst|~)$", re.IGNORECASE)
_WORD = re.compile(r"(?:\$\{\w*\}|[^\s\"',\[\]{}#])+")
_VARIABLE = re.compile(r"\$\{[^}]*\}")
_MOST_FILES = 50
_MOST_TEXTS = 256  # of one template; with more, it is taken to name every file that it could


def check_unused_files(image: Image, files: Files) -> None:
    # After an error, the text that names a file may not have been read.
    if image.findings.has_errors:
        return
    named = {link.path for link in image.links}
    unnamed = list(islice(_beside(named, image, files), _MOST_FILES))
    if not unnamed:
        return

    texts = "\n".join(_texts(image))
    scripts = [files.read(path) for path in sorted(named) if path.endswith(_SCRIPTS)]
    for path in unnamed:
        label, name = image.label(path), os.path.basename(path)
        if _mentions(texts, label) or _may_be_expanded_to(image, label):
            continue
        if any(isinstance(script, Document) and _mentions(script.text, name) for script in scripts):
            continue
        if _is_named_from_outside(image, files, label):
            continue
        cause = f"Nothing names {quoted(label)}, although files beside it are named"
        finding = Finding(Code.UNUSED_FILE, start_of(path), cause, "Name it, or delete it.")
        # The finding itself holds none of the file's text, which may be a key.
        own = files.read(path)
        if not (isinstance(own, Document) and is_silenced(Finding(finding.code, Span(own, 0, 0), cause))):
            image.findings.take(finding)


def _beside(named: set[str], image: Image, files: Files) -> Iterator[str]:
    """The other files in each of the image's folders that has a named one."""
    suffixes: dict[str, set[str]] = {}
    for path in named:
        folder, name = os.path.split(path)
        suffixes.setdefault(folder, set()).add(os.path.splitext(name)[1])
    for folder in sorted(suffixes):
        if not _is_own_folder(image, folder, named):
            continue
        listing = files.entries(folder)
        if folder != image.folder and IMAGE_FILE in listing:
            continue
        for name, kind in listing.items():
            path = os.path.join(folder, name)
            if kind != "file" or path in named or name in (IMAGE_FILE, MANIFEST_FILE) or _NO_PAYLOAD.search(name):
                continue
            # Beside image.yaml lie Makefiles and the like, so there only files of a named kind count.
            is_of_named_kind = folder != image.folder or os.path.splitext(name)[1] in suffixes[folder] - {""}
            if is_of_named_kind and files.real(path) not in image.documents:
                yield path


def _is_own_folder(image: Image, folder: str, named: set[str]) -> bool:
    """Not a folder of fragments, which have checks of their own, nor one that is named as a whole."""
    if not os.path.join(folder, "").startswith(os.path.join(image.folder, "")):
        return False
    while folder != image.folder:
        if folder in named or os.path.basename(folder).startswith("by-"):
            return False
        folder = os.path.dirname(folder)
    return True


def _texts(image: Image) -> Iterator[str]:
    """Every string of every file, also those that no cell keeps."""
    pending: list[Node] = list(image.documents.values())
    seen = set()  # aliases share their nodes
    while pending:
        node = pending.pop()
        if id(node) in seen:
            continue
        seen.add(id(node))
        if isinstance(node, Scalar):
            yield node.text
        pending.extend(node.children())


def _mentions(text: str, path: str) -> bool:
    return path in text and re.search(rf"(?<![\w.-]){re.escape(path)}(?![\w-]|\.\w)", text) is not None


def _may_be_expanded_to(image: Image, label: str) -> bool:
    for write in image.writes:
        if write.template is None or not _could_give(write.template, label):
            continue
        expansions = list(islice(image.variables.expand(write.template, write.cells), _MOST_TEXTS))
        if len(expansions) == _MOST_TEXTS or any(_could_give(text, label) for text, _ in expansions):
            return True
    return False


def _could_give(template: str, path: str) -> bool:
    """Whether it may name the file or a folder above it, judging by its text before the first variable."""
    start, *after_variables = _VARIABLE.split(template.removeprefix("./"), maxsplit=1)
    if after_variables:
        return path.startswith(start)
    return f"{path}/".startswith(f"{start.rstrip('/')}/")


def _is_named_from_outside(image: Image, files: Files, label: str) -> bool:
    """Images share files through `../`, and tailor.yaml names base images."""
    manifest = image.manifest.path if image.manifest else None
    paths = files.ask(_paths_around, os.path.dirname(image.folder), manifest)
    own = f"{os.path.basename(image.folder)}/"
    tails = (path[path.index(own) + len(own) :] for path in paths if own in path)
    return any(tail and _could_give(tail, label) for tail in tails)


def _paths_around(files: Files, parent: str, manifest: str | None) -> frozenset[str]:
    """This goes by the text alone, so that no image has to wait for the merge of another."""
    folders = [os.path.join(parent, name) for name, kind in files.entries(parent).items() if kind != "file"]
    folders = [folder for folder in folders if manifests.exists(files, os.path.join(folder, IMAGE_FILE))]
    paths: set[str] = set()
    if manifest:
        folders += [os.path.dirname(root.path) for root in files.ask(manifests.member_roots, manifest)]
        paths.update(_paths_in(files, manifest))
    for folder in dict.fromkeys(folders):
        paths.update(files.ask(_paths_leaving, folder))
    return frozenset(paths)


def _paths_leaving(files: Files, folder: str) -> frozenset[str]:
    """In an image's YAML files and in those one folder down, where its fragments and includes are."""
    paths: set[str] = set()
    below = [os.path.join(folder, name) for name, kind in files.entries(folder).items() if kind != "file"]
    for own in (folder, *below):
        for name in files.entries(own):
            if name.endswith(_YAML):
                paths.update(path for path in _paths_in(files, os.path.join(own, name)) if "../" in path)
    return frozenset(paths)


def _paths_in(files: Files, path: str) -> list[str]:
    read = files.read(path)
    return [word for word in _WORD.findall(read.text) if "/" in word] if isinstance(read, Document) else []
