"""`dmo demo`: an outside client tracks a power dispatch through a real server."""
