"""The model that shares votes between pairs, as far as they allow. Start at `model`."""
