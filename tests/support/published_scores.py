"""Real systems' captions, and what pycocoevalcap 1.2 makes of them."""

import json
from collections import defaultdict

NAMES = ["Bleu_1", "Bleu_2", "Bleu_3", "Bleu_4", "ROUGE_L", "CIDEr"]
_ROWS = {
    "karpathy_test_system_a":
        [0.8076495762, 0.6534353488, 0.5093859351, 0.3910109327, 0.5864414023, 1.3120379085],
    "karpathy_test_system_b":
        [0.7539917209, 0.5941789237, 0.4600164276, 0.3547870350, 0.5601814597, 1.1408414722],
    "fakecap_results":
        [0.5793995755, 0.4043912974, 0.2785363857, 0.1908290438, 0.3962526936, 0.5997905185],
}  # fmt: skip
EXPECTED = {system: dict(zip(NAMES, row, strict=True)) for system, row in _ROWS.items()}
METEOR = {"karpathy_test_system_a": 0.2919245740, "karpathy_test_system_b": 0.2760412735}


def files(shared, system):
    """The system's results and its references."""
    folder = shared / "data" / "scoring"
    images = "fakecap" if system.startswith("fakecap") else "karpathy_test"
    return folder / f"{system}.json", folder / f"{images}_references.json"


def captions_and_references(shared, system):
    results, coco = (json.loads(path.read_text()) for path in files(shared, system))
    references = defaultdict(list)
    for annotation in coco["annotations"]:
        references[annotation["image_id"]].append(annotation["caption"])
    return [result["caption"] for result in results], [references[result["image_id"]] for result in results]
