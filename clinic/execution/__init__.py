"""Running each side apart from the other, and saying how far apart they were."""
