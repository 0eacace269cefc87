"""Running what the docs and the examples say, against a test's own server."""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", (ROOT / page).read_text(), re.M | re.S)


def aimed_at(server, text):
    return text.replace("localhost:50051", server.address)


def example(name):
    return (ROOT / "examples" / name).read_text()


def output_of(*command):
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def run_python(source):
    return output_of(sys.executable, "-c", source)
