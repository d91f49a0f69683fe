"""Train classifiers of 28x28 digits: the loop, members, runs and the estimator."""
