"""Audits of judges: against pools of raters, on probes and on triplets. `all_audits` runs them."""
