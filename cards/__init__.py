"""What people read: the dataset card and the HTML report."""
