"""Page sizes and the tokens that continue a listing."""

from dmo_client.errors import InvalidArgument

DEFAULT_PAGE_SIZE, _LARGEST_PAGE_SIZE = 100, 1000
PAGE_BYTES = 2 * 2**20
"""A page with more than one item stays near this size, which is under gRPC's default limit."""


def page_size(wanted: int) -> int:
    if wanted < 0:
        raise InvalidArgument(f"page_size is {wanted}; it must not be negative")
    return min(wanted or DEFAULT_PAGE_SIZE, _LARGEST_PAGE_SIZE)


def write_numbers(*numbers: int) -> str:
    return ":".join(map(str, numbers))


def read_numbers(field: str, token: str, count: int) -> list[int]:
    try:
        numbers = [int(part) for part in token.split(":")]
    except ValueError:
        numbers = []
    if len(numbers) != count or any(abs(number) >= 2**62 for number in numbers):
        raise InvalidArgument(f"{field} is {token[:100]!r}, which is not one that this service gave out")
    return numbers
