"""Practice problems to solve by hand, on screen or on a printed worksheet."""
