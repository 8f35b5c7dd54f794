"""Second stage: stretches -> tracks with crops, stored in segments."""
