"""Regenerates the Python stubs from protos/: `make stubs`, or give another folder to write to."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
STUBS = ROOT / "clients/python/dmo_client/v1"


def generate(target: Path) -> None:
    protos = sorted(path.relative_to(ROOT / "protos") for path in (ROOT / "protos").rglob("*.proto"))
    # protoc finds its mypy plug-in on the PATH.
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, "-m", "grpc_tools.protoc", "-I.", f"--python_out={scratch}"]
        command += [f"--grpc_python_out={scratch}", f"--mypy_out=quiet:{scratch}", *map(str, protos)]
        subprocess.run(command, cwd=ROOT / "protos", env=environment, check=True)
        target.mkdir(exist_ok=True)
        (target / "__init__.py").write_text('"""Generated from protos/ by `make stubs`. Do not edit."""\n')
        for stub in Path(scratch, "dmo/v1").iterdir():
            # protoc names modules after the proto package, and has no option to put them elsewhere.
            text = stub.read_text().replace("from dmo.v1 import", "from dmo_client.v1 import")
            (target / stub.name).write_text(
                text.replace(f"'dmo.v1.{stub.stem}'", f"'dmo_client.v1.{stub.stem}'")
            )


if __name__ == "__main__":
    generate(Path(sys.argv[1]) if len(sys.argv) > 1 else STUBS)
