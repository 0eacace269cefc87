"""The example package, built and installed by pip, in `dmo bench` and in the service."""

import csv
import os
import signal
import subprocess
import sys
from functools import partial

import numpy as np
import pytest

from dmo_client import DmoError, InvalidArgument, Method, connect
from dmo_service import problems
from dmo_service.bench import Run
from dmo_service.bench.provenance import provenance
from dmo_service.bench.runner import complete
from dmo_service.engine.registry import OPTIMIZERS, PREDICTORS
from tests.docs.support import ROOT, blocks, example, output_of
from tests.packages import finding, plugged_in
from tests.servers import DMO, Server
from tests.service.support import LINE, line

FAULTY = """
[dmo.predictors]
missing = no_such_module:Predictor
no-class = math:pi
unfinished = tests.plug_ins.faulty:Unfinished
bare = tests.plug_ins.faulty:Bare
narrow = tests.plug_ins.faulty:Narrow
short = tests.plug_ins.faulty:Short
nan = tests.plug_ins.faulty:NotANumber
wild-slot = tests.plug_ins.faulty:WildSlot
unsaveable = tests.plug_ins.faulty:Unsaveable
single = tests.plug_ins.faulty:Single
centred = tests.plug_ins.faulty:Centred
keep = tests.plug_ins.faulty:Centred
raises = tests.plug_ins.faulty:RaisesAtTheSecondChange
[dmo.optimizers]
stingy = tests.plug_ins.faulty:Stingy
[dmo.problems]
missing = no_such_module:Problem
no-benchmark = fractions:Fraction
"""


class Trend(Method):
    """All that a client needs, without the package."""

    name = "trend"
    gain: float


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    offline = ["--no-index", "--no-build-isolation", "--disable-pip-version-check"]
    output_of(sys.executable, "-m", "pip", "install", *offline, "--target", folder, ROOT / "examples/plug_in")
    plugged_in(folder, FAULTY)
    return folder


@pytest.fixture
def variables(site):
    return finding(site)


@pytest.fixture
def installed(site, monkeypatch):
    """In this process."""
    monkeypatch.syspath_prepend(site)
    for registry in (OPTIMIZERS, PREDICTORS):
        monkeypatch.setattr(registry, "__dict__", vars(registry) | {"_loaded": {}})
        vars(registry).pop("_entries", None)


def test_dmo_bench_runs_all_three_on_ray(variables, tmp_path):
    arguments = "-p orbit:speed=0.2 -m jitter+trend:gain=0|1 --tau-t 2 --seeds 2 --workers 2 --no-plots"
    subprocess.run(
        [*DMO, "bench", *arguments.split(), "--out", tmp_path], env=os.environ | variables, check=True
    )
    with (tmp_path / "results.csv").open() as file:
        igd = [float(row["igd"]) for row in csv.DictReader(file)]
    assert max(igd[2:]) < min(igd[:2]), "following the trend must beat standing still"


def test_dmo_bench_redoes_only_the_runs_of_a_plug_in_that_was_edited(installed, site, tmp_path):
    runs = [Run(problem="DF1", method=f"moead+{name}", changes=1) for name in ("trend", "random")]
    complete(runs, tmp_path, workers=1)
    with (site / "my_methods.py").open("a") as source:
        source.write("# edited\n")
    provenance.cache_clear()  # as a new process would
    complete(runs, tmp_path, workers=1)
    assert sorted("+trend" in file.read_text() for file in tmp_path.iterdir()) == [False, True, True]


def test_dmo_bench_names_the_run_that_failed(installed, tmp_path):
    with pytest.raises(RuntimeError, match=r"moead\+raises on DF1 with seed 7 failed: ZeroDivisionError"):
        complete([Run(problem="DF1", method="moead+raises", seed=7)], tmp_path, workers=1)


def test_the_service_runs_all_three_through_a_kill_and_beside_broken_ones(
    installed, variables, local, tmp_path
):
    orbit, log = problems.load("orbit"), tmp_path / "log"
    settings = {"optimizer": "jitter", "predictor": Trend(gain=0.9), "population": 20, "seed": 1}

    def fronts(tracker, changes):
        for change in changes:
            tracker.change()
            yield tracker.run(partial(orbit.evaluate, change=change), evaluations=600).x

    expected = np.vstack(list(fronts(local.open("own", orbit.problem, **settings), range(8))))
    with (
        log.open("w") as stderr,
        Server(tmp_path / "data", "--actors", "1", environment=variables, stderr=stderr) as server,
        connect(server.address, timeout=200) as client,
    ):
        tracker = client.open("own", orbit.problem, **settings)
        seen = list(fronts(tracker, range(5)))
        server.stop(signal.SIGKILL)
        server.start()
        np.testing.assert_array_equal(np.vstack([*seen, *fronts(tracker, range(5, 8))]), expected)
        assert tracker.status().leading_forecast == "trend"

        hosted = client.open("hosted", "orbit", optimizer="jitter", predictor="trend", seed=1)
        hosted.change({"change": 4})
        front = next(front for front in hosted.watch() if front.evaluations >= 2000)
        assert len(front) > 10
        np.testing.assert_allclose(front.objectives, orbit.evaluate(front.x, 4)[0])

        with pytest.raises(InvalidArgument, match="No module named 'no_such_module'"):
            client.open("broken", LINE, predictor="missing")
    assert "no_such_module" in log.read_text()


@pytest.mark.parametrize(
    ("predictor", "message"),
    [
        ("missing", r"'missing' \(no_such_module:Predictor\) does not load: ModuleNotFoundError"),
        ("no-class", "not a subclass of dmo_service.extending.Predictor"),
        ("unfinished", "Unfinished lacks predict"),
        (Trend(gain=3), "option gain = 3"),
        ("bare", "'bare': predict returned ndarray, not Candidates"),
        ("narrow", r"x of shape \(100, 1\), not \(100, 2\)"),
        ("short", r"x of shape \(99, 2\), not \(100, 2\)"),
        ("nan", "NaN or infinity in x"),
        ("wild-slot", "a slot outside 0 to 99"),
        ("unsaveable", "cannot save a set"),
    ],
)
def test_a_predictors_mistake_is_named(installed, local, predictor, message):
    with pytest.raises(DmoError, match=message):
        local.open("line", LINE, optimizer="moead", predictor=predictor).change()


def test_an_optimizers_mistake_is_named(installed, local):
    with pytest.raises(DmoError, match=r"'stingy': ask returned x of shape \(99, 2\)"):
        local.open("line", LINE, optimizer="stingy", predictor="keep").run(line, evaluations=100)


@pytest.mark.parametrize(
    ("name", "message"), [("missing", "does not load"), ("no-benchmark", "not a Benchmark")]
)
def test_a_problems_mistake_is_named(installed, name, message):
    with pytest.raises(ValueError, match=message):
        problems.load(name)


def test_a_plug_in_that_raises_loses_nothing(installed, local):
    tracker = local.open("line", LINE, optimizer="moead", predictor="raises")
    front = tracker.run(line, evaluations=300)
    with pytest.raises(DmoError, match="in learn"):
        tracker.change()
    np.testing.assert_array_equal(tracker.front().x, front.x)


def test_arrays_of_any_layout_will_do(installed, local):
    assert (
        len(local.open("line", LINE, optimizer="moead", predictor="single").run(line, evaluations=300)) > 10
    )


def test_a_subclass_of_a_built_in_method_is_not_confused_with_it(installed, local):
    assert (local.open("own", LINE, optimizer="moead", predictor="centred").change().x == 0.5).all()
    for name in ("kalman", "keep"):
        assert (local.open(name, LINE, optimizer="moead", predictor=name).change().x != 0.5).all()


def test_the_docs_show_the_package_as_it_is():
    for language, file in (("python", "my_methods.py"), ("toml", "pyproject.toml")):
        quoted = [
            block for block in blocks("docs/extending.md", language) if block.startswith(("class", "["))
        ]
        assert quoted and all(block in example(f"plug_in/{file}") for block in quoted)
