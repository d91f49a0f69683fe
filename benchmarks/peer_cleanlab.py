"""cleanlab's suspects, the likeliest first, from labels and out-of-sample probabilities."""

import json
import sys

import numpy as np
from cleanlab.filter import find_label_issues
from cleanlab.rank import get_label_quality_scores

with np.load(sys.argv[1]) as answers:
    labels, probabilities = answers["labels"], answers["probabilities"]
issues = find_label_issues(
    labels, probabilities, return_indices_ranked_by="self_confidence", n_jobs=1
)
ranked = get_label_quality_scores(labels, probabilities).argsort()
print(json.dumps({"cleanlab's issues": issues.tolist(), "cleanlab's scores": ranked.tolist()}))
