"""Export the course, or one lecture, as a static site."""
