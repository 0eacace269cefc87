"""The settings that decide which batches a tracker hands out."""

from dataclasses import dataclass

from dmo_client import limits
from dmo_client.errors import InvalidArgument
from dmo_client.methods import Method
from dmo_client.problem import Problem

_LEAST_POPULATION = 2


@dataclass(frozen=True, kw_only=True)
class Settings:
    optimizer: Method | str = "auto"
    predictor: Method | str = "auto"
    population: int = 100
    batch_size: int | None = None
    """None means the population."""
    seed: int = 0
    detect_changes: bool = False

    @property
    def rows_per_batch(self) -> int:
        return self.population if self.batch_size is None else self.batch_size

    def check(self, problem: Problem) -> None:
        columns = len(problem.column_names)
        # With detection a batch needs room for a sentinel, its repeat and a candidate.
        for name, rows, least in (
            ("population", self.population, _LEAST_POPULATION + self.detect_changes),
            ("batch_size", self.rows_per_batch, 1 + 2 * self.detect_changes),
        ):
            if not least <= rows <= limits.ROWS:
                raise InvalidArgument(f"{name} is {rows}; it must be from {least} to {limits.ROWS}")
            if rows * columns > limits.CELLS:
                raise InvalidArgument(
                    f"{name} is {rows}: with {columns} columns that exceeds {limits.CELLS} numbers"
                )
        if self.seed < 0:
            raise InvalidArgument(f"seed is {self.seed}; it must not be negative")
