"""Models' ratings. Reserved by the layout: no judge is run yet."""
