import csv
import subprocess
import sys

import pytest
import typer
from typer.testing import CliRunner

from dmo_client import Svr
from dmo_service.bench.experiment import Configuration, Experiment
from dmo_service.bench.notation import labelled, methods_of
from dmo_service.bench.presets import PRESETS
from dmo_service.bench.provenance import provenance
from dmo_service.cli.bench import bench

app = typer.Typer(rich_markup_mode=None)
app.command()(bench)

QUICK = "--changes 2 --first-generations 3 --population 20 --workers 1 --no-plots"


def dmo_bench(out, arguments):
    return CliRunner().invoke(app, [*QUICK.split(), "--out", str(out), *arguments.split()])


def lines_of(out, name="results"):
    with (out / f"{name}.csv").open() as file:
        return list(csv.DictReader(file))


def test_a_sweep_gives_a_line_per_run_and_a_table_per_configuration(tmp_path):
    result = dmo_bench(tmp_path, "-p DF1 -m moead+kalman:order=2|3 --n-t 5 --n-t 10 --tau-t 2 --seeds 2")
    lines = lines_of(tmp_path)
    assert [(line["n_t"], line["method"][-1], line["seed"]) for line in lines] == [
        (n_t, order, seed) for n_t in ("5", "10") for order in "23" for seed in "12"
    ]
    assert {line["evaluations"] for line in lines} == {"140"}
    overall = (tmp_path / "results.md").read_text().split("MIGD, mean of 2 configurations")[1]
    assert f"{sum(float(line['igd']) for line in lines if line['method'][-1] == '2') / 4:#.3g} ±" in overall
    assert overall in result.stdout


def test_a_budget_in_evaluations_is_not_reported_as_generations(tmp_path):
    result = dmo_bench(tmp_path, "isvm-4 -p FDA4 -m moead+keep --seeds 1 --evaluations 30")
    titles = [line for line in result.stdout.splitlines() if line.startswith("MIGD")]
    assert titles == [
        *(f"MIGD, n_t={n_t}, evaluations=30" for n_t in (10, 1, 20)),
        "MIGD, mean of 3 configurations",
    ]
    lines = lines_of(tmp_path, "isvm-4")
    assert [(line["tau_t"], line["evaluations"]) for line in lines] == [("", "120")] * 3


@pytest.mark.parametrize("indicator", ["igd", "hypervolume"])
def test_the_rank_test_tells_a_worse_method_from_an_equal_one(tmp_path, indicator):
    methods = "-m good=moead+keep -m same=moead+keep -m bad=moead+random:share=1"
    budget = "--first-generations 60 --tau-t 1"
    result = dmo_bench(tmp_path, f"-p dMOP1:n=3 {methods} --seeds 4 {budget} --indicator {indicator}")
    row = next(line for line in result.stdout.splitlines() if line.startswith("| dMOP1"))
    assert [cell.split()[-1] for cell in row.split("|")[2:5]] == ["*", "*", "(+)"]


def test_finished_runs_are_reused_and_damaged_ones_are_redone(tmp_path):
    dmo_bench(tmp_path, "-p DF1 -m moead+keep --seeds 2")
    before = [line["igd"] for line in lines_of(tmp_path)]
    kept, damaged = (tmp_path / "runs").iterdir()
    written = kept.stat().st_mtime_ns
    damaged.write_text(damaged.read_text()[:100])
    dmo_bench(tmp_path, "-p DF1 -m moead+keep --seeds 3")
    assert [line["igd"] for line in lines_of(tmp_path)][:2] == before
    assert kept.stat().st_mtime_ns == written
    assert len(list((tmp_path / "runs").iterdir())) == 3


def test_ray_gives_the_same_results_as_one_process(tmp_path):
    arguments = "-p DF1:noise=0.01 -p DCTP2 -m moead+kalman --seeds 3"
    dmo_bench(tmp_path / "here", arguments)
    dmo = [sys.executable, "-c", "from dmo_service.cli.main import app; app()"]
    subprocess.run(
        [*dmo, "bench", *f"{QUICK} {arguments} --workers 2".split(), "--out", tmp_path], check=True
    )
    here, on_ray = (
        [line | {"cpu_seconds": ""} for line in lines_of(out)] for out in (tmp_path / "here", tmp_path)
    )
    assert len(here) == 6
    assert on_ray == here


def test_plots_of_two_and_three_objectives(tmp_path):
    dmo_bench(tmp_path, "-p DCTP4 -p FDA4 -m moead+keep --seeds 1 --changes 1 --plots")
    assert sorted(path.name for path in (tmp_path / "results-plots").iterdir()) == [
        f"{problem}-tau_t-10-{kind}.png" for problem in ("DCTP4", "FDA4") for kind in ("fronts", "igd")
    ]


def test_a_preset_can_be_narrowed_and_joined_by_another_method(tmp_path):
    result = dmo_bench(tmp_path, "thesis-3.2 -p FDA1 -m RND --add moead+keep --seeds 1")
    header, _, row = (line.split("|")[2:4] for line in result.stdout.splitlines()[2:5])
    assert [cell.strip() for cell in header] == ["RND", "moead+keep"]
    assert ["[0.0192]" in cell for cell in row] == [True, False]


@pytest.mark.parametrize("name", ["cec2018", "thesis-3.2"])
def test_every_run_of_a_preset_can_start(name):
    preset = PRESETS[name]
    size = len(preset.problems) * len(preset.methods) * len(preset.configurations)
    assert len(preset.changed(seeds=1).runs()) == size


def test_sweeping_one_of_n_t_and_tau_t_keeps_the_other():
    experiment = Experiment(configurations=[Configuration(10, 30)]).changed(n_t=[1, 5])
    assert experiment.configurations == [Configuration(1, 30), Configuration(5, 30)]


def test_a_batch_size_overrides_a_presets_but_not_an_added_methods():
    experiment = PRESETS["thesis-3.3"].changed(
        problems=["FDA1"], methods=["RND", "moead:batch_size=5+keep"], seeds=1, batch_size=10
    )
    assert [plan.prepare()[1].batch_size for plan in experiment.runs()] == [10, 5]


def test_notation():
    assert list(labelled("moead:neighbours=5|9+kalman:order=2|3,scoring=no")) == [
        f"moead:neighbours={size}+kalman:order={order},scoring=no" for size in "59" for order in "23"
    ]
    assert methods_of("moead+kalman:process_noise=1e+2")[1].process_noise == 100
    assert methods_of("moead+svr:c=1/10,gamma=2")[1] == Svr(c=[1, 10], gamma=[2])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("thesis-9", "unknown preset 'thesis-9'"),
        ("-p DF1 -p DF99", "unknown problem 'DF99'"),
        ("-p DF1:noise=much", "DF1 option noise='much'"),
        ("-m moead+kalman:ordr=2", "unknown; it has order, "),
        ("-m kalman", "expected auto or OPTIMIZER+PREDICTOR"),
        ("-m moead+kalmann", "'kalmann' is unknown"),
        ("-m moead+kalman:order=7", "option order"),
        ("-m a=moead+keep -m a=auto", "the label 'a' names both"),
        ("-p dispatch6 --changes 700", "dispatch6 has 671"),
        ("-p dispatch6 --n-t 5", "dispatch6 has no option 'n_t'"),
        ("-p dispatch6 --detect-changes", "have to be announced"),
        ("-p dispatch6:series=missing.csv", "missing.csv"),
        ("--population 99999", "population is 99999"),
        ("--score-from 3", "there are only 2 changes"),
        ("--seeds 1000000000", "it must have from 1 to 100000"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(tmp_path, arguments, message):
    result = dmo_bench(tmp_path, arguments)
    assert (result.exit_code, list(tmp_path.iterdir())) == (1, [])
    assert message in result.stderr


def test_the_command_line_imports_nothing_heavy():
    code = "import sys, dmo_service.cli.main; print({'ray', 'scipy', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_run_is_redone_when_a_file_that_its_problem_reads_has_changed(tmp_path):
    series, scores = tmp_path / "series.csv", []
    for demand in (3000, 3000, 4000):
        series.write_text("demand_mw,wind_mw\n" + f"{demand},500\n" * 12)
        dmo_bench(tmp_path, f"-p dispatch6:series={series} -m moead+keep --seeds 1")
        scores.append(lines_of(tmp_path)[0]["igd"])
        provenance.cache_clear()  # as a new process would
    assert scores[0] == scores[1] != scores[2] and len(list((tmp_path / "runs").iterdir())) == 2


def test_a_preset_quotes_the_published_ranks(tmp_path):
    result = dmo_bench(tmp_path, "thesis-3.3 -p FDA1 -p dMOP1 -p dMOP2 -m RND -m MOEA/D-KF --seeds 1")
    ranks = next(line for line in result.stdout.splitlines() if "mean rank" in line)
    assert [cell.split()[-1] for cell in ranks.split("|")[2:4]] == ["[1.67]", "[1.33]"]
