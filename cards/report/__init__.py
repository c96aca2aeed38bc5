"""The HTML report on a study, and the page for reviewing its images."""
