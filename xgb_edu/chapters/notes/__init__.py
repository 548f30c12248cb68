"""The notes: the whole subject as one continuous page."""
