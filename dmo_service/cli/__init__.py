"""The `dmo` command. Heavy libraries are imported inside commands, so that `dmo --help` is quick."""
