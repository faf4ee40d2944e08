"""The paper's experiments, claims and bounds."""
