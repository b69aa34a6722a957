"""The window and the command line. `voxicon.api` is the Python interface."""
