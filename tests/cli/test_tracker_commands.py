"""`dmo list`, `show`, `watch`, `export` and `delete` against a real server."""

import csv
import io
import json

import numpy as np
import pytest
from typer.testing import CliRunner

from dmo_client import Choice, Minimize, NotFound, Problem, Real
from dmo_service.cli.main import app
from tests.service.support import PLANT, follow


@pytest.fixture
def dmo(server):
    def invoke(*arguments, status=0, **options):
        environment = {"DMO_TARGET": server.address, "COLUMNS": "200"}
        result = CliRunner().invoke(
            app, list(map(str, arguments)), env=environment, catch_exceptions=False, **options
        )
        assert result.exit_code == status, result.output
        return result.stderr if status else result.stdout

    return invoke


@pytest.fixture
def plant(remote, name):
    tracker = remote.open(name, PLANT, population=12, seed=1)
    follow(tracker, range(3))
    return tracker


def test_list_and_show(dmo, plant):
    assert any(plant.name in row and "auto+auto" in row for row in dmo("list").splitlines())
    listed = {info["name"]: info for info in json.loads(dmo("list", "--json"))}
    assert listed[plant.name]["status"]["environment"] == 2
    shown = json.loads(dmo("show", plant.name, "--json"))
    assert shown["front"]["points"] == plant.front().records()
    assert shown["recommendation"]["values"] == plant.recommend().values
    assert "eco | boost" in dmo("show", plant.name)


def test_a_tracker_that_has_not_started(dmo, remote, name):
    remote.open(name, PLANT)
    assert "no results yet" in dmo("show", name)
    assert json.loads(dmo("show", name, "--json"))["recommendation"] is None
    assert len(dmo("export", name).splitlines()) == 1


def test_watch_from_an_earlier_environment(dmo, plant):
    lines = dmo("watch", plant.name, "--start", 1, "--count", 2, "--json").splitlines()
    assert [(front["environment"], front["finished"]) for front in map(json.loads, lines)] == [
        (1, True),
        (2, False),
    ]
    assert dmo("watch", plant.name, "--count", 1).startswith("environment 2 (current)")


def test_export_holds_every_point_exactly(dmo, plant, tmp_path):
    fronts = [*plant.history(), plant.front()]
    rows = list(csv.DictReader(io.StringIO(dmo("export", plant.name))))
    assert [float(row["cost"]) for row in rows] == np.concatenate(
        [f.objectives[:, 0] for f in fronts]
    ).tolist()
    assert {row["mode"] for row in rows} <= {"eco", "boost"}
    dmo("export", plant.name, "--start", 1, "-o", tmp_path / "fronts.jsonl")
    points = [json.loads(line)["point"] for line in (tmp_path / "fronts.jsonl").read_text().splitlines()]
    assert points == fronts[1].records() + fronts[2].records()


def test_names_stay_text(dmo, remote, name):
    problem = Problem([Real("=1+1", -2, -1), Choice("time", ["@SUM(A1)"])], [Minimize('[red]"a,b"[/]')])
    tracker = remote.open(f"[bold]{name}", problem)
    tracker.change(event_id=" =cmd()")
    tracker.report([[-1.5, 0]], [-3])
    header, row = csv.reader(io.StringIO(dmo("export", tracker.name)))
    assert header == ["environment", "finished", "_time", "event_id", "'=1+1", "time", '[red]"a,b"[/]']
    assert row == ["0", "False", "", "' =cmd()", "-1.5", "'@SUM(A1)", "-3.0"]
    assert tracker.name in dmo("list") and '[red]"a,b"[/]' in dmo("show", tracker.name)


def test_a_failed_export_keeps_the_earlier_file(dmo, remote, plant, tmp_path):
    (path := tmp_path / "fronts.csv").write_text("earlier")
    remote.update(plant.name, retention=1)
    assert "past the retention" in dmo("export", plant.name, "--start", 0, "-o", path, status=1)
    assert path.read_text() == "earlier" and list(tmp_path.iterdir()) == [path]
    assert "no folder" in dmo("export", plant.name, "-o", tmp_path / "none" / "fronts.csv", status=1)


def test_an_export_goes_through_a_link_and_keeps_a_private_file_private(dmo, plant, tmp_path):
    (path := tmp_path / "fronts.csv").touch(0o600)
    (link := tmp_path / "latest.csv").symlink_to(path)
    dmo("export", plant.name, "-o", link)
    assert link.is_symlink() and path.read_text().startswith("environment")
    assert path.stat().st_mode & 0o777 == 0o600


def test_delete_asks_first(dmo, remote, plant):
    dmo("delete", plant.name, input="n\n", status=1)
    assert remote.get(plant.name).uid == plant.uid
    assert json.loads(dmo("delete", plant.name, "--yes", "--json")) == {"deleted": plant.name}
    with pytest.raises(NotFound):
        remote.get(plant.name)
    assert plant.name in dmo("show", plant.name, status=1)
