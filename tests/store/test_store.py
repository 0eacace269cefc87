"""The format, and what keeps the store and the memory bounded. All of it on both databases."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import inspect

from dmo_client import FailedPrecondition, InvalidArgument, Problem, Real, ResourceExhausted, Svr, limits
from dmo_client.errors import Code
from dmo_service.host import loaded
from dmo_service.store import database, schema, store, versions
from dmo_service.store.store import Store
from tests.service.support import LINE, PLANT, follow
from tests.store.support import QUICK, ask


def rows(hosts):
    return {table: hosts.sql(f"SELECT count(*) FROM {table}")[0][0] for table in schema.metadata.tables}


def test_the_migrations_build_the_schema_that_the_code_uses(hosts):
    with database.connect(hosts.url, 10).connect() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": versions.VERSION_TABLE})
        assert compare_metadata(context, schema.metadata) == []
        assert versions.stored_version(connection) == versions.FORMAT_VERSION


def test_several_gateways_may_prepare_a_new_store_at_once(empty_url):
    def prepare(_):
        with closing(Store(empty_url)) as each:
            each.prepare()
            each.check()

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(prepare, range(4)))


def test_a_migration_that_fails_leaves_nothing_behind(empty_url, monkeypatch):
    monkeypatch.delattr(versions, "update")
    with closing(Store(empty_url)) as failing, pytest.raises(NameError):
        failing.prepare()
    assert inspect(database.connect(empty_url, 10)).get_table_names() == []


def test_a_store_of_a_newer_format_is_left_alone(hosts):
    tracker = hosts.client.open("line", LINE, **QUICK)
    hosts.sql(f"UPDATE {versions.VERSION_TABLE} SET version_num = '{versions.FORMAT_VERSION + 1}'")
    before = hosts.sql("SELECT * FROM trackers")
    for attempt in (hosts.store.prepare, tracker.change, lambda: hosts.client.open("new", LINE)):
        with pytest.raises(FailedPrecondition, match="a newer release has written it"):
            attempt()
    assert hosts.sql("SELECT * FROM trackers") == before


def test_names_are_kept_as_given_and_listed_by_code_point(hosts):
    names = ["b", "B", "a'; DROP TABLE log --", "a%", "é", "_", "中"]
    for name in names:
        hosts.client.open(name, LINE, **QUICK)
    assert [tracker.name for tracker in hosts.client.list()] == sorted(names)


def test_the_count_of_trackers_has_a_limit(hosts, monkeypatch):
    monkeypatch.setattr(limits, "TRACKERS", 1)
    for _ in range(2):
        hosts.client.open("first", LINE, **QUICK)
    with pytest.raises(ResourceExhausted, match="limit of 1 trackers"):
        hosts.client.open("second", LINE, **QUICK)


def test_deleting_a_tracker_leaves_no_row(hosts, monkeypatch):
    monkeypatch.setattr(store, "FRONTS_DELETED_AT_ONCE", 2)
    tracker = hosts.client.open("line", LINE, **QUICK)
    for change in range(7):
        tracker.change(event_id=f"event-{change}")
    hosts.host.loaded.unload_all()
    assert all(rows(hosts).values())
    hosts.client.delete("line")
    assert not any(rows(hosts).values())


def test_the_log_and_the_history_stop_growing(hosts):
    follow(hosts.client.open("plant", PLANT, **QUICK, retention=5), range(110))
    counts = rows(hosts)
    assert (counts["history"], counts["snapshots"]) == (5, 1)
    assert limits.RETRY_WINDOW <= counts["log"] <= limits.RETRY_WINDOW + 128


def test_the_retry_window_survives_a_snapshot_and_a_restart(hosts):
    hosts.client.open("line", LINE, **QUICK)
    (first,) = hosts.host.handle([ask("line", "first")])
    hosts.host.handle([ask("line")] * (limits.RETRY_WINDOW - 1))
    hosts.host.loaded.unload_all()
    assert hosts.replace().handle([ask("line", "first")]) == [first]
    hosts.host.handle([ask("line")])
    assert hosts.replace().handle([ask("line", "first")])[0].error.code == Code.ABORTED


def test_trackers_past_the_memory_limit_take_turns_and_give_the_same_batches(hosts, local):
    hosts.replace(memory_bytes=1)
    trackers = [hosts.client.open(name, PLANT, **QUICK) for name in "ab"]
    twin = local.open("twin", PLANT, **QUICK)
    for change in range(4):
        expected = follow(twin, [change])
        for tracker in trackers:
            np.testing.assert_array_equal(follow(tracker, [change]), expected)
            assert len(hosts.host.loaded) == 1


def test_a_lowered_retention_holds_at_once_and_frees_the_store_in_steps(hosts, monkeypatch):
    monkeypatch.setattr(loaded, "FRONTS_DELETED_AT_ONCE", 4)
    tracker = hosts.client.open("line", LINE, **QUICK)
    for _ in range(21):
        tracker.change()
    hosts.client.update("line", retention=3)
    assert [front.environment for front in tracker.history()] == [17, 18, 19]
    counts = []
    for _ in range(6):
        counts.append(rows(hosts)["history"])
        hosts.host.loaded.prune()
    assert counts == [16, 12, 8, 4, 3, 3]


def test_a_window_too_large_to_be_stored_is_refused_at_open(local):
    wide = Problem([Real(f"x{column}", 0, 1) for column in range(200)], LINE.objectives)
    local.open("fits", wide, predictor=Svr(window=25), population=4000)
    with pytest.raises(InvalidArgument, match=f"keep 26 populations.*{limits.WINDOW_CELLS}"):
        local.open("too large", wide, predictor=Svr(window=26), population=4000)
