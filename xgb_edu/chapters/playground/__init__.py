"""An editable canvas of points, and the model that is trained on them."""
