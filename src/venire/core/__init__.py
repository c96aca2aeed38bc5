"""What every stage shares: errors, tables, files and the workspace."""
