"""The measures of a trained model, and their pictures."""
