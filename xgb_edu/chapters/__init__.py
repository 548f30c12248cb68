"""One folder for each chapter, with its own computing, drawing and words. None imports another."""
