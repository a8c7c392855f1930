"""Caption metrics that equal pycocoevalcap's, with error bars. Only METEOR and SPICE need Java.

>>> scorer = Scorer([["A dog runs.", "A running dog."], ["Two cats sleep."]])
>>> round(scorer.score(["a dog", "two cats sleep"]).metrics["ROUGE_L"], 3)
0.886
"""

from .bootstrap import Difference, Interval, differences, intervals
from .corpus import Corpus
from .diagnostics import Diagnostics, diagnose
from .measure import Measure, Scores
from .metric import Metric
from .rewards import BleuReward, CiderReward
from .scorer import Scorer, cider_d
from .tokenizer import tokenize
from .truth import fact_rewards, fact_scores

__all__ = [
    "BleuReward",
    "CiderReward",
    "Corpus",
    "Diagnostics",
    "Difference",
    "Interval",
    "Measure",
    "Metric",
    "Scorer",
    "Scores",
    "cider_d",
    "diagnose",
    "differences",
    "fact_rewards",
    "fact_scores",
    "intervals",
    "tokenize",
]
