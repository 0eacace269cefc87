"""Where trackers are kept: SQLite or PostgreSQL, through the same code. It sees bytes, not messages."""
