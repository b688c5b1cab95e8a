"""A bundle: a folder of ONNX files and a tokenizer, with a manifest that holds their checksums."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ValidationError

from intake.errors import IntakeError, first_problem

MANIFEST, TOKENIZER = "manifest.json", "tokenizer.json"


class Checksums(BaseModel):
    checksums: dict[str, str]


def sha256_of(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


@dataclass(frozen=True)
class BundleOf[AnyManifest: Checksums]:
    noun: ClassVar[str]
    files: ClassVar[tuple[str, ...]]
    manifest_type: ClassVar[type[Any]]

    folder: Path
    manifest: AnyManifest
    id: str

    @classmethod
    def open(cls, folder: Path) -> Self:
        try:
            text = (folder / MANIFEST).read_bytes()
            found = cls.checksums(folder)
            manifest = cls.manifest_type.model_validate_json(text)
        except OSError as error:
            raise IntakeError(
                f"{folder} is not a {cls.noun}: {error.filename} can't be read."
            ) from None
        except ValidationError as error:
            raise IntakeError(f"{folder / MANIFEST}: {first_problem(error)}.") from None
        if damaged := [name for name in found if found[name] != manifest.checksums.get(name)]:
            raise IntakeError(f"{folder / damaged[0]} does not match its checksum in {MANIFEST}.")
        return cls(folder, manifest, hashlib.sha256(text).hexdigest()[:16])

    @classmethod
    def checksums(cls, folder: Path) -> dict[str, str]:
        return {name: sha256_of(folder / name) for name in cls.files}

    @staticmethod
    def write_manifest(folder: Path, manifest: Checksums) -> None:
        (folder / MANIFEST).write_text(manifest.model_dump_json(indent=2) + "\n", "utf-8")
