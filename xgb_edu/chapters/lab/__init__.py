"""The programming assignment: each task with its formula and a worked example."""
