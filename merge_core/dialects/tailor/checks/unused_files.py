"""Files that nothing names, beside others that are named: most likely left over from a rename or a removal.

People delete what this points at, so any sign that a file is in use counts, be it only a mention in a script.
"""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import PurePath

from merge_core.analysis.inputs import index_inputs
from merge_core.base.codes import Code
from merge_core.base.findings import Finding, is_silenced
from merge_core.base.text import Document, Span, start_of
from merge_core.base.words import quoted
from merge_core.db.database import Database
from merge_core.dialects.tailor import manifest as manifests
from merge_core.dialects.tailor.build import merged_image
from merge_core.dialects.tailor.format.fields import IMAGE_FILE, MANIFEST_FILE
from merge_core.dialects.tailor.image import Image
from merge_core.model.analysis import Root
from merge_core.syntax.nodes import Node, Scalar

_YAML = (".yaml", ".yml")
_SCRIPTS = (".sh", ".bash", ".py", ".ps1")
# Hidden files, backups and what is written for people.
_NO_PAYLOAD = re.compile(r"^\.|^(readme|licen[cs]e|notice|owners|codeowners)\b|(\.md|\.rst|~)$", re.IGNORECASE)
_WORD = re.compile(r"(?:\$\{\w*\}|[^\s\"',\[\]{}#])+")
_VARIABLE = re.compile(r"\$\{[^}]*\}")
_MAY_LEAD_FURTHER = re.compile(r"^baseConfigs:|\.\./.*\.ya?ml$")
_MAX_FILES = 50
_MAX_TEXTS = 256  # of one template; with more, it is taken to name every file that it could


def check_unused_files(image: Image, db: Database) -> None:
    # Otherwise the text that names a file may not have been read.
    if image.findings.has_errors or not image.inputs.is_complete:
        return
    unnamed = list(islice(_beside_named_files(image, db), _MAX_FILES))
    if not unnamed:
        return

    own_texts = "\n".join(_texts(image.documents.values()))
    # Paths in these start from other folders, so the file's name alone counts.
    scripts = sorted({named.path for named in image.inputs.files if named.path.endswith(_SCRIPTS)})
    other_texts = "\n".join([*_texts(image.inputs.configs.values()), *_contents(db, scripts)])
    for path in unnamed:
        label, name = image.label(path), os.path.basename(path)
        if _mentions(own_texts, label) or _mentions(other_texts, name) or _may_be_expanded_to(image, label):
            continue
        if any(_mentions(text, name) for text in _contents(db, _other_configs_above(image, db, path))):
            continue
        if _is_named_from_outside(image, db, path):
            continue
        cause = f"Nothing names {quoted(label)}, although files beside it are named"
        finding = Finding(Code.UNUSED_FILE, start_of(path), cause, "Name it, or delete it.")
        # The finding itself holds none of the file's text, which may be a key.
        own = db.read(path)
        if not (isinstance(own, Document) and is_silenced(Finding(finding.code, Span(own, 0, 0), cause))):
            image.findings.take(finding)


def _beside_named_files(image: Image, db: Database) -> Iterator[str]:
    """Yield the files that are no input, in each of the image's folders that holds an input."""
    named = {link.path for link in image.links} | {named.path for named in image.inputs.files}
    named |= set(map(db.real, named))
    # Beside a base image lie other downloads, which are no leftovers.
    checked_in = {named.path for named in image.inputs.files if named.node and named.field.report_missing}
    suffixes: dict[str, set[str]] = {}
    for path in checked_in | {link.path for link in image.links if link.target}:
        folder, name = os.path.split(path)
        if name in db.entries(folder):
            suffixes.setdefault(folder, set()).add(os.path.splitext(name)[1])
    for folder in sorted(suffixes):
        if not _is_own_folder(image, folder, named):
            continue
        listing = db.entries(folder)
        if folder != image.folder and IMAGE_FILE in listing:
            continue
        for name, kind in listing.items():
            path = os.path.join(folder, name)
            if kind != "file" or path in named or name in (IMAGE_FILE, MANIFEST_FILE) or _NO_PAYLOAD.search(name):
                continue
            # Beside image.yaml lie Makefiles and the like, so there only files of a named kind count.
            is_of_named_kind = folder != image.folder or os.path.splitext(name)[1] in suffixes[folder] - {""}
            if is_of_named_kind and db.real(path) not in image.documents:
                yield path


def _is_own_folder(image: Image, folder: str, named: set[str]) -> bool:
    """Return whether a folder is inside the image, holds no fragments, and is not named as a whole."""
    if not os.path.join(folder, "").startswith(os.path.join(image.folder, "")):
        return False
    if any(os.path.join(folder, "").startswith(os.path.join(path, "")) for path in named):
        return False
    return not any(step.startswith("by-") for step in image.label(folder).split("/"))


def _other_configs_above(image: Image, db: Database, path: str) -> Iterator[str]:
    """Yield the YAML files that may be plain configs, or base configs of other images, and have the file below them."""
    folder = path
    while folder != image.folder:
        folder = os.path.dirname(folder)
        others = (os.path.join(folder, name) for name in db.entries(folder) if name.endswith(_YAML))
        yield from (other for other in others if other != path and db.real(other) not in image.documents)


def _contents(db: Database, paths: Iterable[str]) -> Iterator[str]:
    return (read.text for read in map(db.read, paths) if isinstance(read, Document))


def _texts(roots: Iterable[Node]) -> Iterator[str]:
    """Yield every string of every file, also those that no cell keeps."""
    pending = list(roots)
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
        expansions = list(islice(image.variables.expand(write.template, write.cells), _MAX_TEXTS))
        if len(expansions) == _MAX_TEXTS or any(_could_give(text, label) for text, _ in expansions):
            return True
    return False


def _could_give(template: str, path: str) -> bool:
    """Return whether a template may name the file or a folder above it, by its text before the first variable."""
    start, *after_variables = _VARIABLE.split(template.removeprefix("./"), maxsplit=1)
    if after_variables:
        return path.startswith(start)
    return f"{path}/".startswith(f"{start.rstrip('/')}/")


def _is_named_from_outside(image: Image, db: Database, path: str) -> bool:
    """Return whether tailor.yaml names the file, or another image does through `../` or a base config."""
    manifest = image.manifest.path if image.manifest else None
    words = db.query(_words_around, os.path.dirname(image.folder), manifest)
    own, label = f"{os.path.basename(image.folder)}/", image.label(path)
    tails = (word[word.index(own) + len(own) :] for near in words.values() for word in near if own in word)
    if any(tail and _could_give(tail, label) for tail in tails):
        return True
    # Only an image that may reach further files through other YAML has to be merged for an answer.
    for definition, near in words.items():
        if definition not in (image.root.path, manifest) and any(map(_MAY_LEAD_FURTHER.search, near)):
            inputs = db.query(_input_paths, Root(manifests.DIALECT, definition))
            if inputs is None or not inputs.isdisjoint([path, *map(str, PurePath(path).parents)]):
                return True
    return False


def _input_paths(db: Database, root: Root) -> frozenset[str] | None:
    """Return the real paths of an image's inputs, or None if they are not all known."""
    merged = merged_image(db, root)
    if merged is None:
        return None
    image = merged.copy()
    index_inputs(image, db)
    if image.findings.has_errors or not image.inputs.is_complete:
        return None
    return frozenset([*image.documents, *(db.real(named.path) for named in image.inputs.files)])


def _words_around(db: Database, parent: str, manifest: str | None) -> dict[str, frozenset[str]]:
    """Return the words that may lead to an image's files, for tailor.yaml and for each image.yaml nearby."""
    folders = [os.path.join(parent, name) for name, kind in db.entries(parent).items() if kind != "file"]
    words = {}
    if manifest:
        folders += [os.path.dirname(root.path) for root in db.query(manifests.member_roots, manifest)]
        words[manifest] = frozenset(word for word in _words_in(db, [manifest]) if "/" in word)
    for folder in dict.fromkeys(folders):
        if manifests.exists(db, definition := os.path.join(folder, IMAGE_FILE)):
            words[definition] = db.query(_words_leaving, folder)
    return words


def _words_leaving(db: Database, folder: str) -> frozenset[str]:
    """Look in an image's YAML files and in those one folder down, where its fragments and includes are."""
    below = [os.path.join(folder, name) for name, kind in db.entries(folder).items() if kind != "file"]
    paths = [os.path.join(own, name) for own in (folder, *below) for name in db.entries(own) if name.endswith(_YAML)]
    return frozenset(word for word in _words_in(db, paths) if "../" in word or _MAY_LEAD_FURTHER.search(word))


def _words_in(db: Database, paths: Iterable[str]) -> Iterator[str]:
    return (word for text in _contents(db, paths) for word in _WORD.findall(text))
