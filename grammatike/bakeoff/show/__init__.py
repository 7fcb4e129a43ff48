"""What people read: the console, verdicts in words, and the HTML report."""
