"""A package that consists only of its entry points."""

import os
from pathlib import Path

ROOT = Path(__file__).parents[1]


def plugged_in(folder, entry_points):
    """Installs it in `folder`. Returns the environment in which another process finds it."""
    (record := folder / "plugged_in-1.dist-info").mkdir()
    (record / "METADATA").write_text("Name: plugged_in\nVersion: 1\n")
    (record / "entry_points.txt").write_text(entry_points)
    return finding(folder)


def finding(folder):
    return {"PYTHONPATH": os.pathsep.join([str(folder), str(ROOT), os.environ.get("PYTHONPATH", "")])}
