"""The search for better constructions, and building the atlas from what it finds."""
