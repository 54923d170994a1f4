"""Models at work: role cards, their tools, the one loop, and the teams built on it."""
