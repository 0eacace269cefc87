"""Telling one installation's code from another's. A version number would miss an install from a branch."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import dmo_client

PACKAGE = Path(__file__).parent


def sources(folder: Path) -> list[Path]:
    return sorted(folder.rglob("*.py"))


def digest(files: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]


def fingerprint() -> str:
    """Of all the source, as it is on disk now."""
    return digest(sources(Path(dmo_client.__path__[0])) + sources(PACKAGE))
