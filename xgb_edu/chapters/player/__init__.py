"""The player: the chapter whose scenes are a run's steps."""
