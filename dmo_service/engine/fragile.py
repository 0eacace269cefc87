"""Values that a step through the cube would destroy rather than move. Both `auto` methods spare them."""

from dmo_service.engine.arrays import Mask, Matrix
from dmo_service.engine.space import SearchSpace

# In ranges of a variable. If all its values are small, they only scatter about an optimum on the bound.
_MINUTE, _LARGE = 1e-3, 0.2


def is_minute(x: Matrix) -> Mask:
    """Far nearer the lower bound than other rows are, but not on it: there the order of magnitude counts."""
    return (x > 0) & (x < _MINUTE) & (x.max(axis=0) > _LARGE)


def is_fragile(x: Matrix, space: SearchSpace) -> Mask:
    """Minute values, and choices, whose options have no order."""
    return is_minute(x) | space.is_choice
