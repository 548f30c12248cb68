"""Lectures: their file format, slide rendering, and export as a static site."""
