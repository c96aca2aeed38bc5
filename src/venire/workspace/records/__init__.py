"""Every kind of ledger record, with the type of its values and the stored files that they name.

The kinds' names and the types' fields are part of the workspace format. A field may be added, with
a default, and none may be renamed.
"""
