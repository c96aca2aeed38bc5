"""The statistics on judges: against pools of raters, on probes, and on triplets."""
