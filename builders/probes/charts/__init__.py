"""Probes on real charts, in which two labels change places."""
