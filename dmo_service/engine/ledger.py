"""The batches that have been handed out and not yet fully told."""

from dataclasses import dataclass

import numpy as np

from dmo_client import limits
from dmo_client.errors import InvalidArgument
from dmo_client.outcome import Outcome
from dmo_service.engine.arrays import Indices, Mask
from dmo_service.engine.facts import Facts
from dmo_service.engine.points import Candidates
from dmo_service.engine.state import Stateful, record

# As many batches are kept as fit in this many numbers, within the two limits.
_CELLS_KEPT = 250_000
_FEWEST_BATCHES, _MOST_BATCHES = 16, 256
# But never more than this, or the largest tracker's snapshot would not fit into a database's value.
_MOST_CELLS = 4 * limits.CELLS


@record
@dataclass
class Outstanding:
    """A batch that waits for results."""

    id: int
    candidates: Candidates
    """In the user's units, exactly as handed out."""
    sentinels: int
    """How many leading rows are sentinels."""
    predicted: Indices
    """The prediction's rows that follow the sentinels."""
    is_told: Mask

    def checked_rows(self, rows: Indices | None, count: int) -> Indices:
        """The rows that `count` results are for. None means the whole batch."""
        size = len(self.is_told)
        if rows is None:
            rows = np.arange(size)
        elif len(rows) and not 0 <= rows.min() <= rows.max() < size:
            raise InvalidArgument(f"rows: {rows.min()} to {rows.max()} given, but the batch has {size} rows")
        elif len(np.unique(rows)) < len(rows):
            raise InvalidArgument(f"rows: row {np.bincount(rows).argmax()} is given more than once")
        if len(rows) != count:
            raise InvalidArgument(f"objectives: got {count} rows for {len(rows)} rows of the batch")
        return rows


class Ledger(Stateful):
    """Numbers batches from 1, and keeps the newest ones of the current environment."""

    saved = ("batches", "next_id", "first_id", "expired_id")

    def __init__(self, cells_per_batch: int) -> None:
        wanted = max(_CELLS_KEPT // cells_per_batch, _FEWEST_BATCHES)
        self._capacity = min(wanted, _MOST_BATCHES, _MOST_CELLS // cells_per_batch)
        self.next_id = 1
        self.expired_id = 0
        self.start()

    def start(self) -> None:
        self.batches: list[Outstanding] = []
        self.first_id = self.next_id

    def resume(self, facts: Facts, sentinels: int) -> None:
        self.first_id, self.next_id, self.expired_id = facts.first_id, facts.next_id, facts.expired_id
        self.batches = [
            Outstanding(batch.id, Candidates.of(batch.x), sentinels, np.empty(0, np.int64), batch.is_told)
            for batch in facts.handouts
        ]
        self._expire()

    @property
    def newest(self) -> Outstanding:
        return self.batches[-1]

    @property
    def overdue_id(self) -> int:
        """Batches up to this one have been overtaken so often that their evaluator has probably gone."""
        untouched = sum(not batch.is_told.any() for batch in self.batches)
        return max(self.next_id - 3 * (untouched + 1), self.expired_id)

    def add(self, candidates: Candidates, sentinels: int, predicted: Indices) -> None:
        is_told = np.zeros(len(candidates), bool)
        self.batches.append(Outstanding(self.next_id, candidates, sentinels, predicted, is_told))
        self.next_id += 1
        self._expire()

    def find(self, batch_id: int) -> Outstanding | Outcome:
        """The batch, or why results for it are of no use any more."""
        if not 1 <= batch_id < self.next_id:
            raise InvalidArgument(f"batch_id: this tracker has not handed out a batch {batch_id}")
        if batch_id < self.first_id:
            return Outcome.STALE
        for batch in reversed(self.batches):
            if batch.id == batch_id:
                return batch
        return Outcome.EXPIRED if batch_id <= self.expired_id else Outcome.DUPLICATE

    def mark_told(self, batch: Outstanding, rows: Indices) -> None:
        batch.is_told[rows] = True
        if np.count_nonzero(batch.is_told) == len(batch.is_told):
            self.batches = [other for other in self.batches if other is not batch]

    def _expire(self) -> None:
        while len(self.batches) > self._capacity:
            self.expired_id = self.batches.pop(0).id
