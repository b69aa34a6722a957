"""The `voxicon` command: one module for each subcommand."""
