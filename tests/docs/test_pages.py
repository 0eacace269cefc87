"""The code in the README and the docs runs as it stands."""

import ast
import json
import os
import re
import shutil
import subprocess

import pytest

from tests.docs.support import ROOT, aimed_at, blocks, output_of, run_python
from tests.servers import DMO, Server

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def values_in(line):
    return ast.literal_eval(line[line.index("{") :])


def documents(text):
    return json.loads("[" + text.replace("}\n{", "},{") + "]")


def test_the_readme_program_and_the_commands_that_read_its_tracker(server, remote, tmp_path):
    (program,) = blocks("README.md", "python")
    lines = run_python(aimed_at(server, program)).splitlines()
    assert len(program.splitlines()) < 20 and len(lines) == 4
    values = values_in(lines[-1])
    assert 75 <= values["gas"] + values["electric"] < 76
    # The front runs from a tenth of gas to four fifths, and cost counts double.
    assert 0.5 < values["gas"] / 75 < 0.7

    (commands,) = blocks("docs/cli.md", "sh")
    script = f'dmo() {{ {" ".join(DMO)} "$@"; }}\n{commands}'
    environment = {**os.environ, "DMO_TARGET": server.address}
    subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=environment, check=True)
    assert (tmp_path / "boilers.csv").read_text().startswith("environment,finished,time,event_id,demand,gas")
    assert "boilers" not in [info.name for info in remote.list()]


def test_the_python_loop_follows_the_cheaper_tariff(server):
    lines = run_python(aimed_at(server, blocks("docs/python.md", "python")[0])).splitlines()
    assert [values_in(line)["tariff"] for line in lines] == ["spot", "spot", "flat"]
    assert all(line.startswith("evaluated") and values_in(line)["pumps"] == 6 for line in lines)


@pytest.mark.skipif(not shutil.which("grpcurl"), reason="grpcurl is not installed")
def test_grpcurl_needs_only_reflection(server):
    unary, stream = (aimed_at(server, block) for block in blocks("docs/api.md", "sh"))
    _, change, _, front = documents(output_of("bash", "-ec", unary))
    assert len(change["batch"]["x"]["values"]) == 3
    assert front["front"]["objectives"]["values"] == [4, 0.5, 7, 0.8]
    change, refusal, point = documents(output_of("bash", "-ec", stream))
    assert change["change"]["batch"]["environment"]["number"] == "1"
    assert "moisture" in refusal["error"]["message"]
    assert point["recommend"]["recommendation"]["status"] == "BASIS_PREDICTED"


def test_the_hosted_problem(tmp_path, monkeypatch):
    module, program = blocks("docs/hosted.md", "python")
    (command,) = blocks("docs/hosted.md", "sh")
    (tmp_path / "heating.py").write_text(module)
    monkeypatch.chdir(tmp_path)
    with Server(tmp_path, "--actors", "1", *command.split()[2:]) as server:
        assert 60 <= sum(values_in(run_python(aimed_at(server, program))).values()) < 62


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
