"""The store: files under a folder or an S3 prefix, and where each kind of file lives."""

import json
import os
import posixpath
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Self

from fsspec.core import url_to_fs
from fsspec.implementations.local import LocalFileSystem

from intake.contract import Document, Position, Receipt
from intake.errors import IntakeError, StoreError

MARK, FORMAT = "intake-store.json", {"format_version": 1}


def file_key(batch_key: str, sha256: str) -> str:
    return f"files/{batch_key}/{sha256}"


def page_prefix(batch_key: str, position: Position) -> str:
    return f"pages/{batch_key}/{position.seq}-{position.frame}-"


def pdf_key(document: Document) -> str:
    return f"pdfs/{document.batch_key}/{document.id}-r{document.revision}.pdf"


def record_key(result: Document | Receipt, variant: str = "") -> str:
    folder = (
        f"documents/{result.id}" if isinstance(result, Document) else f"receipts/{result.batch_key}"
    )
    return f"{folder}/r{result.revision}{variant and '.'}{variant}.json"


class Store:
    """Keys are relative paths. A missing key raises FileNotFoundError; an outage, StoreError.

    With `durable`, a write to a folder has reached the disk when it returns.
    """

    def __init__(self, url: str | Path, durable: bool = True) -> None:
        try:
            self._files, root = (
                (LocalFileSystem(), str(url.absolute()))
                if isinstance(url, Path)
                else url_to_fs(url, use_listings_cache=False)
            )
        except (ImportError, ValueError) as error:
            raise IntakeError(f"INTAKE_STORE_URL: {error}. S3 needs the s3 extra.") from None
        self._root: str = root.rstrip("/")
        self._durable = durable
        self.folder = Path(root) if isinstance(self._files, LocalFileSystem) else None
        self._marked = False

    @classmethod
    def shared(cls, url: str, create: bool = False) -> Self:
        """The service's store. It is marked, so that a lost mount can't pass for missing files."""
        store = cls(url)
        if mark := store.find(MARK):
            if json.loads(mark) != FORMAT:
                raise IntakeError(f"The store at {store._root} is of a later version of Intake.")
        elif create:
            store.put(MARK, json.dumps(FORMAT).encode())
        else:
            raise IntakeError(
                f"{store._root} is not the service's store: it has no {MARK}. Check its mount and "
                "INTAKE_STORE_URL. To start a new store there, set that and run: intake topics"
            )
        store._marked = True
        return store

    def check_present(self) -> None:
        """Call it before taking a missing or forbidden file for the file's own fault."""
        if self.folder and os.path.exists(f"{self._root}/{MARK}"):
            return  # The usual case, at a fraction of the cost.
        if self._marked and self.size(MARK) is None:
            raise StoreError(f"The store at {self._root} has gone: {MARK} is not there.")

    @contextmanager
    def _path(self, key: str, writing: bool = False) -> Iterator[str]:
        if self.folder and self._marked and key != MARK:  # A write would make the folder anew.
            self.check_present()
        try:
            yield f"{self._root}/{key}"
        except Exception as error:  # Each fsspec backend has its own errors.
            # Writing to S3, "not found" is said of the bucket.
            if isinstance(error, FileNotFoundError) and (self.folder or not writing):
                raise
            raise StoreError(f"The store at {self._root} failed: {error}") from error

    @contextmanager
    def _writing(self, path: str) -> Iterator[BinaryIO]:
        """A file appears whole or not at all, as an S3 object does."""
        if not os.path.isdir(folder := os.path.dirname(path)):
            os.makedirs(folder, exist_ok=True)
        partial = f"{folder}/.{uuid.uuid4().hex}"
        try:
            with open(partial, "wb") as stream:
                yield stream
                if self._durable:
                    stream.flush()
                    os.fsync(stream.fileno())
            os.replace(partial, path)
        except BaseException:
            with suppress(FileNotFoundError):
                os.unlink(partial)
            raise

    def put(self, key: str, data: bytes) -> None:
        with self._path(key, writing=True) as path:
            if self.folder:
                with self._writing(path) as stream:
                    stream.write(data)
            else:
                self._files.pipe_file(path, data)

    @contextmanager
    def writing(self, key: str) -> Iterator[BinaryIO]:
        """Only for a store that is a folder."""
        with self._path(key, writing=True) as path, self._writing(path) as stream:
            yield stream

    def upload(self, key: str, source: Path) -> None:
        with self._path(key, writing=True) as path:
            if self.folder:
                with self._writing(path) as stream, source.open("rb") as original:
                    shutil.copyfileobj(original, stream)
            else:
                self._files.put_file(str(source), path)

    def get(self, key: str) -> bytes:
        with self._path(key) as path:
            return self._files.cat_file(path)  # type: ignore[no-any-return]

    def find(self, key: str) -> bytes | None:
        with suppress(FileNotFoundError):
            return self.get(key)
        return None

    def download(self, key: str, target: Path) -> None:
        with self._path(key) as path:
            self._files.get_file(path, str(target))

    def size(self, key: str) -> int | None:
        """None if the key names no file."""
        with suppress(FileNotFoundError), self._path(key) as path, suppress(NotADirectoryError):
            details = self._files.info(path)
            return int(details["size"]) if details["type"] == "file" else None
        return None

    def modified(self, key: str) -> float:
        with self._path(key) as path:
            return float(self._files.modified(path).timestamp())

    def keys(self, folder: str) -> list[str]:
        """What lies directly in a folder."""
        with suppress(FileNotFoundError), self._path(folder) as path:
            names = (posixpath.basename(entry) for entry in self._files.ls(path, detail=False))
            return sorted(f"{folder}/{name}" for name in names if not name.startswith("."))
        return []

    def stamps(self, folder: str) -> dict[str, tuple[float, str]]:
        """For each file directly in a folder: its time, and a tag that tells two of one time."""
        with suppress(FileNotFoundError), self._path(folder) as path:
            return {
                f"{folder}/{name}": (
                    entry["mtime"] if self.folder else entry["LastModified"].timestamp(),
                    str(entry.get("ETag") or entry.get("ino")),
                )
                for entry in self._files.ls(path, detail=True)
                if not (name := posixpath.basename(entry["name"])).startswith(".")
            }
        return {}

    def remove(self, key: str) -> None:
        """Removes a file, or a folder with all in it."""
        with suppress(FileNotFoundError), self._path(key) as path:
            if self.folder:
                self._files.rm(path, recursive=True)
            else:  # One by one, for a bulk delete passes over its failures in silence.
                for file in self._files.find(path):
                    self._files.rm_file(file)

    def key_of(self, uri: str) -> str | None:
        """The key that a publisher's `uri` names, or None if it leads out of the store."""
        key = uri
        for root in (self._files.unstrip_protocol(self._root), self._root if self.folder else ""):
            if root and uri.startswith(f"{root}/"):
                key = uri.removeprefix(f"{root}/")
        parts = key.split("/")
        if not key.isprintable() or ":" in parts[0] or {"", ".", ".."} & set(parts):
            return None
        if len(key.encode()) > 900 or any(len(part.encode()) > 255 for part in parts):
            return None
        if self.folder and not Path(os.path.realpath(self.folder / key)).is_relative_to(
            self.folder.resolve()
        ):
            return None
        return key
