import re
import subprocess

from matplotlib.image import imread

from tests.servers import DMO


def demo(*flags, folder):
    return subprocess.run([*DMO, "demo", *flags], capture_output=True, text=True, cwd=folder)


def test_the_demo_tracks_the_dispatch_and_draws_it(tmp_path):
    result = demo("--changes", "8", "--pace", "0", folder=tmp_path)
    assert result.returncode == 0, result.stderr
    assert "dashboard at http://127.0.0.1:" in result.stdout
    assert "A feasible front at 8 of 8 changes" in result.stdout
    assert float(re.search(r"mean ([\d.]+),", result.stdout)[1]) < 0.03
    assert [path.name for path in tmp_path.iterdir()] == ["dmo-demo.png"]
    assert imread(tmp_path / "dmo-demo.png").std() > 0.05


def test_a_bad_series_is_refused_before_anything_starts(tmp_path):
    (tmp_path / "load.csv").write_text("demand_mw,wind_mw\n3000,100\n3000,n/a\n")
    result = demo("--series", "load.csv", folder=tmp_path)
    assert (result.returncode, result.stdout) == (1, "")
    assert "load.csv, line 3: expected a number" in result.stderr
