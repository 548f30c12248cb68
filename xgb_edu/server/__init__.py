"""The web server: Streamlit pages, HTTP routes and per-browser storage."""
