"""Video to watch or to hand over: playback and export."""
