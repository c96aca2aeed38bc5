"""Weights, devices and portable models, for the providers that run a model locally."""
