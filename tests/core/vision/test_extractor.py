import io
import json
from copy import deepcopy
from functools import partial

import numpy as np
import pytest
import timm
import torch
from PIL import Image
from torch.testing import assert_close
from torchvision.ops import box_convert, box_iou

from capt.artifacts.caption_formats.coco import read_boxes
from capt.core.errors import CaptError, InputError
from capt.core.hardware import Hardware
from capt.core.vision import detectors
from capt.core.vision.detectors import Candidates, Detr, Selection, load_detr, load_faster_rcnn
from capt.core.vision.encoders import FeatureMaps, PixelEncoder, TimmEncoder, load_encoder
from capt.core.vision.extractor import RegionExtractor, grid_boxes
from capt.core.vision.probe import probe
from capt.core.vision.view import View

CPU = Hardware(torch.device("cpu"), bfloat16=False)
SELECTION = Selection(least=3, most=5, confidence=0.5, overlap=0.5)


def saved(image, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def noise(width, height, seed=0):
    return saved(
        Image.fromarray(np.random.default_rng(seed).integers(256, size=(height, width, 3), dtype=np.uint8))
    )


def extract(files, detector=None, encoder=None, boxes=(), whole_image=False, selection=SELECTION):
    extractor = RegionExtractor(detector, encoder, selection, whole_image, 1, 2, CPU)
    return extractor([extractor.decode(file, boxes) for file in files])


def test_a_region_is_described_by_what_lies_in_its_box():
    image = Image.new("RGB", (200, 100), "white")
    image.paste("red", (100, 0, 200, 50))
    (regions,) = extract([saved(image)], encoder=PixelEncoder(64), boxes=grid_boxes(2), whole_image=True)
    ink = [[0, 0, 0], [0, 1, 1], [0, 0, 0], [0, 0, 0], [0, 0.25, 0.25]]
    np.testing.assert_allclose(regions.features, ink, atol=0.03)
    np.testing.assert_allclose(regions.map.reshape(4, 3), ink[:4], atol=0.03)


def test_an_image_with_no_box_gets_the_whole_image():
    (regions,) = extract([noise(40, 40)], encoder=PixelEncoder(32))
    assert regions.boxes.tolist() == [[0, 0, 1, 1]]


def test_features_too_large_for_float16_are_refused():
    encoder = PixelEncoder(32)
    encoder.forward = lambda pixels: FeatureMaps(pixels + 1e6)
    with pytest.raises(CaptError, match="float16"):
        extract([noise(40, 40)], encoder=encoder)


@pytest.mark.parametrize(("confidence", "kept"), [(0.99, [0, 2]), (0.55, [0, 2, 3]), (0.0, [0, 2, 3, 4])])
def test_boxes_are_suppressed_within_a_class_and_kept_by_confidence(confidence, kept):
    boxes = torch.tensor([[0, 0, 0.5, 0.5]] * 3 + [[0.6, 0, 0.7, 1], [0.7, 0, 0.8, 1], [0.8, 0, 0.9, 1]])
    found = Candidates(boxes, torch.tensor([0.9, 0.8, 0.7, 0.6, 0.5, 0.4]), torch.tensor([1, 1, 2, 1, 1, 1]))
    assert Selection(2, 4, confidence, 0.5)(found).confidences.equal(found.confidences[kept])


@pytest.mark.parametrize(
    ("name", "options", "width"), [("test_resnet", {}, 96), ("test_vit", {"img_size": 64}, 64)]
)
def test_convolutional_and_transformer_encoders_both_give_maps(name, options, width):
    encoder = TimmEncoder(timm.create_model(name, num_classes=0, **options), 64)
    (regions,) = extract([noise(50, 90)], encoder=encoder, boxes=grid_boxes(3))
    assert (regions.features.shape, regions.map.shape) == ((9, width), (2, 2, width))
    maps = encoder.to("meta")(
        encoder.view.normalise(torch.zeros(1, 64, 64, 3, dtype=torch.uint8, device="meta"))
    )
    assert maps.grid.is_meta


@pytest.fixture(scope="module")
def tiny_detr():
    from transformers import DetrConfig, DetrForObjectDetection, ResNetConfig

    torch.manual_seed(0)
    backbone = ResNetConfig(embedding_size=8, hidden_sizes=[8, 16], depths=[1, 1], out_features=["stage2"])
    sizes = {
        "d_model": 32,
        "encoder_layers": 1,
        "decoder_layers": 1,
        "encoder_ffn_dim": 16,
        "decoder_ffn_dim": 16,
    }
    config = DetrConfig(backbone_config=backbone, num_queries=8, num_labels=4, init_std=0.5, **sizes)
    network = DetrForObjectDetection(config).eval()
    for buffer in network.model.backbone.buffers():
        buffer.uniform_(0.5, 1.5)
    return network


def test_folding_batch_norms_leaves_detr_as_it_was(tiny_detr):
    pixels, folded = torch.randn(2, 3, 64, 64), Detr(deepcopy(tiny_detr), 64)
    assert not any("BatchNorm" in type(module).__name__ for module in folded.modules())
    with torch.no_grad():
        expected = tiny_detr(pixel_values=pixels).logits.softmax(-1)[0, :, :-1].amax(1)
        assert_close(folded(pixels)[0][0].confidences, expected, atol=1e-3, rtol=1e-3)


@torch.no_grad()
def test_under_bfloat16_only_detrs_backbone_uses_it(tiny_detr):
    detector, pixels, maps = Detr(deepcopy(tiny_detr), 64), torch.randn(1, 3, 64, 64), []
    backbone = detector.network.model.backbone
    with torch.autocast("cpu", torch.bfloat16):
        with backbone.register_forward_hook(lambda _, __, levels: maps.append(levels[-1])):
            (found,), described = detector(pixels)
        assert torch.is_autocast_enabled("cpu")
    ((grid, mask),) = maps
    with backbone.register_forward_hook(lambda *_: [(grid.float(), mask)]):
        exact = detector.network(pixel_values=pixels).pred_boxes[0]
    assert grid.dtype == torch.bfloat16 and described.grid.equal(grid.float())
    assert_close(found.boxes, box_convert(exact, "cxcywh", "xyxy").clamp(0, 1))


def test_detr_stored_in_bfloat16_computes_in_float32(tiny_detr, tmp_path):
    deepcopy(tiny_detr).bfloat16().save_pretrained(tmp_path)
    assert {each.dtype for each in load_detr(str(tmp_path), 64).parameters()} == {torch.float32}


def test_weights_are_probed_without_tf32_or_autocast_and_both_are_put_back(request):
    kinds, seen = (torch.backends.cudnn.conv, torch.backends.cuda.matmul), []
    for kind in kinds:
        request.addfinalizer(partial(setattr, kind, "fp32_precision", kind.fp32_precision))
        kind.fp32_precision = "tf32"

    def note(*_):
        seen.append([*(kind.fp32_precision for kind in kinds), torch.is_autocast_enabled("cpu")])

    (encoder := PixelEncoder(32)).register_forward_hook(note)
    with torch.autocast("cpu", torch.bfloat16):
        probe(RegionExtractor(None, encoder, SELECTION, False, 1, 2, CPU))
        note()
    assert seen == [["ieee", "ieee", False], ["tf32", "tf32", True]]


def test_an_images_regions_do_not_depend_on_its_batch(tiny_detr):
    detector, files = Detr(deepcopy(tiny_detr), 96), [noise(90, 50, 1), noise(50, 90, 2), noise(95, 50, 3)]
    for file, together in zip(files, extract(files, detector), strict=True):
        (alone,) = extract([file], detector)
        np.testing.assert_allclose(together.boxes, alone.boxes, atol=1e-3)
        np.testing.assert_allclose(together.features, alone.features, atol=0.01, rtol=0.01)


def test_faster_rcnn_with_weights_from_a_file_gives_torchvisions_own_boxes(tmp_path):
    torch.manual_seed(0)
    options = {"box_score_thresh": 0, "box_nms_thresh": 0.5, "box_detections_per_img": 5}
    reference = detectors.fasterrcnn_resnet50_fpn_v2(min_size=32, max_size=32, **options).eval()
    torch.save(reference.state_dict(), tmp_path / "weights.pth")
    detector, file = load_faster_rcnn(tmp_path / "weights.pth", 32, SELECTION), noise(32, 32)
    for network in (reference, detector.network):
        network.rpn._post_nms_top_n["testing"] = 12  # The box head is slow on a CPU.
    (regions,) = extract([file], detector, selection=Selection(5, 5, 0.0, 0.5))
    with torch.no_grad():
        (expected,) = reference([torch.tensor(np.array(Image.open(io.BytesIO(file)))).permute(2, 0, 1) / 255])
    assert regions.features.shape == (5, 1024)
    np.testing.assert_allclose(regions.confidences, expected["scores"], rtol=1e-3)
    np.testing.assert_allclose(regions.boxes * 32, expected["boxes"], atol=0.01)


def test_a_model_that_cannot_be_loaded_is_named_with_its_setting(tmp_path):
    with pytest.raises(InputError, match=r"no_such_net .*features\.encoder"):
        load_encoder("no_such_net", 64)
    with pytest.raises(InputError, match=r"features\.detr_model"):
        load_detr(str(tmp_path), 64)


@pytest.mark.slow
def test_pretrained_detr_finds_the_large_objects_in_real_photographs(shared):
    folder = shared / "data/coco-full-size"
    images = json.loads((folder / "captions.json").read_text())["images"][:8]
    files = [next(folder.rglob(image["file_name"])).read_bytes() for image in images]
    detector, encoder = (
        load_detr("facebook/detr-resnet-50", 416),
        load_encoder("transformers:facebook/dinov2-small", 224),
    )
    found, truth = (
        extract(files, detector, encoder, selection=Selection(10, 100, 0.2, 0.6)),
        read_boxes(folder / "instances.json"),
    )
    hits = [
        any(iou > 0.5 and name == box[4] for iou, name in zip(overlaps, regions.classes, strict=True))
        for image, regions in zip(images, found, strict=True)
        for box in truth[str(image["id"])]
        if (box[2] - box[0]) * (box[3] - box[1]) > 0.05
        for overlaps in box_iou(torch.tensor([box[:4]]), torch.from_numpy(regions.boxes))
    ]
    assert len(hits) > 10
    assert np.mean(hits) > 0.7


@pytest.mark.slow
def test_a_pretrained_timm_encoder_is_loaded_by_name():
    (regions,) = extract(
        [noise(64, 64)], encoder=load_encoder("timm/resnet18.a1_in1k", 64), boxes=grid_boxes(2)
    )
    assert regions.features.shape == (4, 512)


@pytest.mark.parametrize(
    ("size", "shape"), [((640, 480), (672, 960)), ((500, 500), (800, 800)), ((10, 900), (1120, 576))]
)
def test_a_detector_sees_nearly_the_images_own_shape(size, shape):
    assert View(800, square=False).pixels(Image.new("RGB", size)).shape[:2] == shape
