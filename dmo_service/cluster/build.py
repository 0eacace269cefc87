"""Telling one installation's code from another's."""

import hashlib
from pathlib import Path

import dmo_client
import dmo_service


def fingerprint() -> str:
    """Of the source as it is on disk now. A version number would miss an install from a branch."""
    digest = hashlib.sha256()
    for package in (dmo_client, dmo_service):
        for source in sorted(Path(package.__path__[0]).rglob("*.py")):
            digest.update(source.read_bytes())
    return digest.hexdigest()[:12]
