"""Calls to outside models and services."""
