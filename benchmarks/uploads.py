"""Generate synthetic CSV files, and upload them through the browser."""

import io

import numpy as np
lazy from playwright.sync_api import Page


def generate_csv(n_rows: int, n_features: int, seed: int = 0) -> bytes:
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_features))
    y = np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] + rng.normal(0, 0.5, n_rows)
    header = ",".join([*(f"feature {column}" for column in range(n_features)), "y"])
    output = io.BytesIO()
    np.savetxt(output, np.column_stack([X, y]), "%.4f", ",", header=header, comments="")
    return output.getvalue()


def upload_table(page: Page, url: str, content: bytes, filename: str = "table.csv") -> None:
    """Upload a table, select it as the dataset, and wait until the player renders it."""
    page.goto(f"{url}/data")
    page.locator("input[type=file]").set_input_files(
        {"name": filename, "mimeType": "text/csv", "buffer": content}
    )
    page.get_by_role("button", name="Use this table").click()
    page.locator(".st-key-offer").get_by_role("link", name="Step through training").click()
    page.wait_for_selector("[data-step]")
