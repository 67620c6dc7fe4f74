"""The command line. Each command is a module, imported only when it is run.

A command imports its heavy libraries in its own body, so that its `--help` answers at once.
"""
