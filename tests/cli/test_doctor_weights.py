import json

from capt.core.vision.encoders import FeatureMaps, PixelEncoder


def test_doctor_refuses_the_weights_that_caption_refuses(trained, monkeypatch):
    def weights(code):
        said = trained.capt("doctor --json --model mine.h5 --run-dir runs/other", code)
        return next(check for check in json.loads(said.out)["checks"] if check["name"] == "weights")

    trained.capt("export --out mine.h5")
    assert weights(0)["state"] == "ok"
    monkeypatch.setattr(PixelEncoder, "forward", lambda _, pixels: FeatureMaps(pixels * 1.1))
    found = weights(1)
    assert "the weights here give other features" in found["detail"] and "Get those" in found["fix"]
