"""Model-written words for tasks. `train/` serves the train and validation splits, and `test/` the test split."""
