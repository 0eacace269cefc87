"""The TypeScript client against a real server. Its own tests are in clients/typescript/test."""

import inspect
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import trustme
from pydantic.alias_generators import to_camel

import dmo_client
from tests.servers import Server

ROOT = Path(__file__).resolve().parents[2]
PACKAGE = ROOT / "clients/typescript"
EXAMPLE = PACKAGE / "examples/boiler.ts"

pytestmark = pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed")


def run(*command, **environment):
    done = subprocess.run(
        command, cwd=PACKAGE, env={**os.environ, **environment}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module", autouse=True)
def built():
    run("npm", "install", "--prefer-offline", "--no-audit", "--no-fund")


def test_types_and_format():
    run("npm", "run", "lint")


def test_generated_code_is_current(tmp_path):
    def contents(folder):
        return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*.ts")}

    run(sys.executable, "generate.py", tmp_path)
    stale = "run `python clients/typescript/generate.py`"
    assert contents(tmp_path) == contents(PACKAGE / "src/generated"), stale


@pytest.mark.parametrize(
    "kind", ["Client", "Tracker", "Batch", "Front", "Recommendation", "Status", "Settings", "TrackerInfo"]
)
def test_it_has_every_member_and_argument_that_python_has(kind):
    python = getattr(dmo_client, kind)
    names = {name for name in (*dir(python), *getattr(python, "__dataclass_fields__", ())) if name[0] != "_"}
    for member in [getattr(python, name, None) for name in names]:
        if inspect.isfunction(member):
            names |= set(inspect.signature(member).parameters)
    declared = "".join(path.read_text() for path in (PACKAGE / "dist").glob("*.d.ts"))
    words = set(re.findall(r"(\w+)\??[:(<]", re.sub(r"/\*.*?\*/", "", declared, flags=re.S)))
    # TypeScript keeps a method's options with its name.
    assert {to_camel(name) for name in names - {"self", "optimizer_options", "predictor_options"}} <= words


def test_client(server):
    run("npm", "test", DMO_TEST_ADDRESS=server.address)


def test_token_and_tls(tmp_path):
    authority, ca, certificate = trustme.CA(), tmp_path / "ca.pem", tmp_path / "server.pem"
    authority.cert_pem.write_to_path(ca)
    authority.issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(certificate)
    token = "a-token-for-this-test"
    flags = ["--actors", "1", "--tls-cert", str(certificate), "--tls-key", str(certificate)]
    with Server(tmp_path / "data", *flags, environment={"DMO_TOKEN": token}) as secured:
        settings = {"DMO_TEST_PORT": str(secured.port), "DMO_TEST_TOKEN": token, "DMO_TEST_CA": str(ca)}
        run("node_modules/.bin/tsx", "--test", "test/secured.test.ts", **settings)


def test_the_example_meets_each_demand(server, remote):
    printed = run("npm", "run", "--silent", "example", "--", server.address)
    assert printed.count("gas:") == 5
    assert sum(remote.get("boiler").recommend().values.values()) == pytest.approx(57, abs=1)


def test_the_manual_shows_the_example_which_is_under_20_lines():
    assert len(EXAMPLE.read_text().splitlines()) < 20
    assert EXAMPLE.read_text() in (ROOT / "docs/typescript.md").read_text()
