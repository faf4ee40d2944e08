"""Taking out what a file says about itself, where generators write the model's name."""
