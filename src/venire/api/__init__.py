"""The Python API: it orchestrates the stages for every command.

What `venire/__init__.py` imports from here imports the stages only on use, so that `--help` loads
no heavy library and each command only what it needs.
"""
