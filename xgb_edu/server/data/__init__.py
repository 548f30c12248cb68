"""The data page, on which a user uploads, pastes or edits a table."""
