"""Problems that the server evaluates itself, so that a client need only stream changes."""
