"""Regenerates src/generated from protos/ and the Python client, or writes to the folder given.

Run `npm install` here first.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dmo_client import limits, methods

HERE = Path(__file__).resolve().parent
PROTOS = HERE.parent.parent / "protos"
SHARED_LIMITS = ("MESSAGE_BYTES", "LONG_POLL_SECONDS", "TOKEN_LENGTH")
HEADER = "// Generated from the Python client by generate.py. Do not edit.\n\n"


def generate(target: Path) -> None:
    shutil.rmtree(target / "dmo", ignore_errors=True)
    target.mkdir(exist_ok=True)
    command = [sys.executable, "-m", "grpc_tools.protoc", "-I.", f"--es_out={target.resolve()}"]
    command += [f"--plugin={HERE}/node_modules/.bin/protoc-gen-es", "--es_opt=target=ts,import_extension=js"]
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([*command, *_copy_protos(Path(folder))], cwd=folder, check=True)
    (target / "methods.ts").write_text(HEADER + "\n".join(_method_functions()))
    constants = [f"export const {name} = {getattr(limits, name)};\n" for name in SHARED_LIMITS]
    (target / "limits.ts").write_text(HEADER + "".join(constants))


def _copy_protos(folder: Path) -> list[str]:
    """On the wire, packed doubles are bytes. Declared so, a matrix is not decoded one number at a time."""
    shutil.copytree(PROTOS, folder, dirs_exist_ok=True)
    resources = folder / "dmo/v1/resources.proto"
    resources.write_text(resources.read_text().replace("repeated double values = 1;", "bytes values = 1;"))
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*.proto"))


def _method_functions() -> Iterator[str]:
    for kind in vars(methods).values():
        if isinstance(kind, type) and issubclass(kind, methods.Method) and hasattr(kind, "name"):
            fields = kind.model_json_schema()["properties"]
            options = "".join(f"  {name}?: {_type(schema)};\n" for name, schema in fields.items())
            options = f"{{\n{options}}}" if fields else "Record<string, never>"
            yield (
                f"/** {str(kind.__doc__).splitlines()[0]} */\n"
                f"export const {kind.__name__[0].lower()}{kind.__name__[1:]} = "
                f'(options: {options} = {{}}) => ({{ name: "{kind.name}", options }});\n'
            )


def _type(schema: dict[str, Any]) -> str:
    if "enum" in schema:
        return " | ".join(map(json.dumps, schema["enum"]))
    if "anyOf" in schema:
        return " | ".join(map(_type, schema["anyOf"]))
    if schema["type"] == "array":
        return f"Array<{_type(schema['items'])}>"
    return "number" if schema["type"] == "integer" else schema["type"]


if __name__ == "__main__":
    generate(Path(sys.argv[1]) if len(sys.argv) > 1 else HERE / "src/generated")
