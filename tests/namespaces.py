"""Running a function in a process with a network or mounts of its own, which go when it ends."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

_AS_USER = ["--map-current-user", "--keep-caps"] if os.getuid() else []
_CALL = "import pkgutil, sys; pkgutil.resolve_name(sys.argv[1])(*sys.argv[2:])"


def run_apart(namespace, function, *arguments, prefix=()):
    """`namespace` is "net" or "mount". The function gets its arguments as text."""
    unshare = ["unshare", f"--{namespace}", *_AS_USER]
    if sys.platform != "linux" or subprocess.run([*unshare, "true"], check=False).returncode:
        pytest.skip(f"this system allows no {namespace} namespace")
    call = [sys.executable, "-c", _CALL, f"{function.__module__}:{function.__name__}", *arguments]
    subprocess.run([*unshare, *prefix, *call], check=True, cwd=Path(__file__).parents[1])
