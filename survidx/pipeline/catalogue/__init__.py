"""Third stage: tracks -> clips, their links, and what was covered."""
