"""The files in a folder or a zip, under the same relative names."""

import gzip
import os
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from inkdigit.runtime.errors import InkdigitError, LimitError
from inkdigit.runtime.files import read_file
from inkdigit.runtime.ordering import in_natural_order

Content = Path | bytes
Tree = dict[str, Content]  # By relative name, with / between folders, in natural order.

MAX_UNPACKED_BYTES = 8 << 30


def content_of(content: Content) -> bytes:
    return content if isinstance(content, bytes) else read_file(content)


def unpacked(content: Content, name: str) -> bytes:
    """A file's bytes, unpacked if they are gzipped."""
    stored = content_of(content)
    try:
        return gzip.decompress(stored) if stored.startswith(b"\x1f\x8b") else stored
    except (OSError, EOFError, zlib.error) as error:
        raise InkdigitError(f"{name} is truncated or damaged. Copy it again.") from error


def folder_tree(folder: Path) -> Tree:
    """A folder that cannot be listed stands as a file, so that opening it reports the cause."""
    found: Tree = {}
    visited = set()

    def note(path: str) -> None:
        found[os.path.relpath(path, folder).replace(os.sep, "/")] = Path(path)

    for parent, folders, files in os.walk(
        folder, onerror=lambda e: note(e.filename), followlinks=True
    ):
        if (real := os.path.realpath(parent)) in visited:  # A link back up the tree.
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not _hidden(name))
        for name in files:
            if not _hidden(name):
                note(os.path.join(parent, name))  # noqa: PTH118
    return {name: found[name] for name in in_natural_order(found)}


def zip_tree(path: Path) -> Tree:
    try:
        with zipfile.ZipFile(path) as archive:
            members = {each.filename.replace("\\", "/"): each for each in archive.infolist()}
            if sum(each.file_size for each in members.values()) > MAX_UNPACKED_BYTES:
                raise LimitError(f"{path} unpacks to over 8 GiB. Unpack it, and give the folder.")
            return {
                name: archive.read(members[name])
                for name in in_natural_order(members)
                if not name.endswith("/") and not any(map(_hidden, name.split("/")))
            }
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise InkdigitError(f"{path} is truncated, locked or not a zip. Copy it again.") from error


def without_wrapper(tree: Tree) -> Tree:
    """Step into the single top folder that zipping a folder leaves."""
    tops = {name.partition("/")[0] for name in tree}
    inner = {name.partition("/")[2]: content for name, content in tree.items()}
    worth_entering = any(
        "/" in name or PurePosixPath(name).suffix.lower() == ".csv" for name in inner
    )
    return without_wrapper(inner) if len(tops) == 1 and "" not in inner and worth_entering else tree


def _hidden(name: str) -> bool:
    return name.startswith(".") or name.lower() in ("__macosx", "thumbs.db", "desktop.ini")
