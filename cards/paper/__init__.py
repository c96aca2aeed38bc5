"""What goes into a paper: LaTeX tables, plots, macros and a methods paragraph."""
