"""Starting or joining Ray, and the actors that host trackers."""
