import numpy as np

from capt.core.training.rewards import Mix


def test_scst_keeps_the_epoch_that_is_best_at_its_own_reward(trained, monkeypatch):
    validations, score = iter([0.2, 0.9, 0.4]), Mix.score

    def scripted(reward, images, captions):
        """Only validation scores three captions at once."""
        return np.full(3, next(validations)) if len(captions) == 3 else score(reward, images, captions)

    monkeypatch.setattr(Mix, "score", scripted)
    said = trained.capt("train-scst --force --epochs 3 --set scst.cider=0 --set scst.bleu=1").err
    summary = next(line for line in said.splitlines() if "best at" in line)
    assert "best at epoch 2 of 3" in summary and "validation reward 0.900, CIDEr" in summary
