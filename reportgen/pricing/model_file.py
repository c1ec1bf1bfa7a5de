"""The model file: a zip of JSON, arrays and LightGBM's text. Loading it runs no code."""

import hashlib
import io
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from reportgen.errors import InputError
from reportgen.pricing.models.booster import Booster
from reportgen.staging import MODEL_MEMBER
from reportgen.version import VERSION

FORMAT = 1
MANIFEST = MODEL_MEMBER.decode()
# One pricer takes under 100 MB, whatever the table's length.
MAX_BYTES, MAX_MEMBERS = 2_000_000_000, 20_000
_TYPES = ("<f4", "<f8", "<i8", "<u8", "|b1")
# What a file that is no sound model can raise on its way in.
FAULTS = (
    zipfile.BadZipFile, zlib.error, msgspec.MsgspecError, ArithmeticError, EOFError, LookupError,
    OSError, RuntimeError, TypeError, ValueError,
)  # fmt: skip


class _Stamp(msgspec.Struct):
    format: int


class _Manifest(_Stamp):
    made_by: str
    sha256: str


class _Array(msgspec.Struct):
    type: str
    shape: tuple[int, ...]
    start: int


def members_of(value: object, folder: str) -> dict[str, bytes]:
    """Plain data as the members that hold it."""
    arrays, texts = io.BytesIO(), list[bytes]()

    def stand_in(part: object) -> object:
        if isinstance(part, np.ndarray):
            array = _Array(part.dtype.newbyteorder("<").str, part.shape, arrays.tell())
            arrays.write(part.astype(array.type).tobytes("F") + bytes(-part.nbytes % 8))
            return array
        if isinstance(part, Booster):
            texts.append(part.text().encode())
            return len(texts) - 1
        if isinstance(part, np.generic):
            return part.item()
        raise NotImplementedError

    members = {"pricer.json": msgspec.json.encode(value, enc_hook=stand_in)}
    members |= {"arrays.bin": arrays.getvalue()}
    members |= {f"trees-{number}.txt": text for number, text in enumerate(texts)}
    return {f"{folder}/{name}": content for name, content in members.items()}


def read_members[T](members: Mapping[str, bytes], folder: str, kind: type[T]) -> T:
    """The reverse of `members_of`."""

    def restored(wanted: type, stored: Any) -> object:
        if wanted is Booster:
            return Booster.read(members[f"{folder}/trees-{stored}.txt"].decode())
        array = msgspec.convert(stored, _Array)
        if array.type not in _TYPES or min(array.shape) < 0:
            raise ValueError("an array is malformed")
        count = int(np.prod(array.shape, dtype=object))
        flat = np.frombuffer(members[f"{folder}/arrays.bin"], array.type, count, array.start)
        return flat.reshape(array.shape, order="F")

    return msgspec.json.decode(members[f"{folder}/pricer.json"], type=kind, dec_hook=restored)


def packed(members: Mapping[str, bytes]) -> bytes:
    """The file's bytes."""
    manifest = msgspec.json.encode(_Manifest(FORMAT, f"reportgen {VERSION}", _digest(members)))
    target = io.BytesIO()
    with zipfile.ZipFile(target, "w") as archive:
        for name, content in {MANIFEST: manifest, **members}.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)
    return target.getvalue()


def unpacked(path: Path) -> dict[str, bytes]:
    """The members of a file that is whole, and of a format that this release reads."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    try:
        with file, zipfile.ZipFile(file) as archive:
            listed = archive.infolist()
            if len(listed) > MAX_MEMBERS or sum(m.file_size for m in listed) > MAX_BYTES:
                raise InputError(
                    f"{path} unpacks to over {MAX_BYTES / 1e9:g} GB, which is the limit."
                )
            if any(
                m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in listed
            ):
                raise damaged(path)
            with archive.open(MANIFEST) as first:
                manifest = first.read(10_000)
            if (stated := msgspec.json.decode(manifest, type=_Stamp).format) > FORMAT:
                raise InputError(
                    f"{path} has format {stated} and this release reads up to {FORMAT}. "
                    "Upgrade reportgen."
                )
            members = {}
            for member in (member for member in listed if member.filename != MANIFEST):
                with archive.open(member) as stream:
                    members[member.filename] = stream.read(member.file_size + 1)
        if _digest(members) != msgspec.json.decode(manifest, type=_Manifest).sha256:
            raise damaged(path)
    except FAULTS:
        raise damaged(path) from None
    return members


def damaged(path: Path) -> InputError:
    """The refusal of a file that cannot be used."""
    return InputError(
        f"{path} is no model file of reportgen, or is damaged. Make one with: reportgen run "
        "TABLE --save-model FILE"
    )


def _digest(members: Mapping[str, bytes]) -> str:
    digest = hashlib.sha256()
    for name in sorted(members):
        digest.update(f"{name}\0{len(members[name])}\0".encode(errors="replace"))
        digest.update(members[name])
    return digest.hexdigest()
