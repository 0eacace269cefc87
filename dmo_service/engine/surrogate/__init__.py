"""A cheap stand-in for the user's evaluation, and the search on it. Both `auto` methods use it."""
