"""The command line. A command is a module with `add_flags(parser)` and `run(arguments)`, listed in `main.py`."""
