"""Power analysis: how many raters and items the gates need."""
