"""Human annotation: assigning items to raters, collecting their answers, and importing them."""
