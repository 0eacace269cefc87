"""Read-only pages that show every tracker, live."""
