"""The largest inputs the service accepts. Anything past one is refused before any work is done."""

NAME_LENGTH = 128
TOKEN_LENGTH = 1_024
VARIABLES = 5_000
OBJECTIVES = 32
CONSTRAINTS = 1_000
CONTEXT_VALUES = 1_000
CHOICE_OPTIONS = 10_000
ROWS = 5_000
"""Of a population, a batch or one report."""
CELLS = 2_020_000
"""Rows x (variables + objectives + constraints) of a population or a batch. A snapshot holds dozens."""
WINDOW_CELLS = 20_000_000
"""Window x population x variables, for a predictor that keeps whole populations."""
TRACKERS = 100_000
"""In one store."""
RETENTION = 10_000_000
MESSAGE_BYTES = 64 * 2**20
PLAIN_REQUEST_BYTES = 4 * 2**20
"""Of a request that carries no results, such as one that states a problem."""
OPTIONS_BYTES = 2**16
"""Of the options of an optimizer or a predictor."""
RETRY_WINDOW = 256
"""A repeated request gets its first answer until this many later mutations have reached its tracker."""
LONG_POLL_SECONDS = 10.0
"""How long the server holds a request for new fronts while there are none."""
