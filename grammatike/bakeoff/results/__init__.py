"""What is on disk, and the standings that follow from it, as numbers."""
