"""First stage: sources -> recordings, with camera and time -> stretches."""
