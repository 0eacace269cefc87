import os
import subprocess
from pathlib import Path

from dmo_service.cluster import scratch
from tests.clusters import wait_until


def test_only_the_logs_of_processes_that_have_ended_are_pruned(tmp_path, monkeypatch):
    monkeypatch.setattr(scratch, "_LOGS_KEPT_SECONDS", 0.1)
    with subprocess.Popen(["true"]) as ended:
        pass
    forms = (
        "old/worker-df72-ffffffff-{}.err",
        "python-core-worker-df72_{}.1.log",
        "old/event_CORE_WORKER_{}.log",
    )
    kept = {"raylet.out", "event_GCS.log", *(form.format(os.getpid()) for form in forms)}
    with scratch.folder(tmp_path) as folder:
        logs = Path(folder, "logs")
        (logs / "old").mkdir(parents=True)
        for name in (*kept, *(form.format(ended.pid) for form in forms)):
            (logs / name).touch()
        wait_until(lambda: not any(logs.rglob(f"*[-_]{ended.pid}.*")), "the pruning", 30)
        assert {str(file.relative_to(logs)) for file in logs.rglob("*.*")} == kept


def test_a_new_folder_replaces_abandoned_ones_but_not_those_in_use(tmp_path):
    abandoned = tmp_path / "dmo-ray-killed"
    abandoned.mkdir()
    (abandoned / "in-use-while-locked").touch()
    with scratch.folder(tmp_path) as first, scratch.folder(tmp_path) as second:
        assert set(map(str, tmp_path.iterdir())) == {first, second}
