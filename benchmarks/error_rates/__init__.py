"""The simulations of `verdict_rates.py`. Each module has `run(runs)`."""
