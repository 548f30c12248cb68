"""Render a run as figures, diagrams, formulas and text. This package does not depend on Streamlit."""
