"""Find the best model from its answers, with as few calls to a judge as will do."""
