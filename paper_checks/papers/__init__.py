"""Published claims, a folder for each source."""
