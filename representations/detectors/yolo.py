"""A multi-scale YOLO built and scored by ultralytics (AGPL-3.0). No other file imports that library."""

import copy
import functools
import os
import tempfile
from collections.abc import Mapping, Sequence
from types import ModuleType, SimpleNamespace
from typing import Any

import torch
from PIL import Image
from torch import Tensor, nn

from configs.schema import InputError
from representations.detectors.detector import Detector
from representations.models.architecture import YoloNetwork
from representations.models.boxes import cell_centres
from representations.models.encoder import Targets
from representations.models.layers import Pyramid, as_cells

# Ultralytics calls whatever a layout names and passes its `activation` to eval(). A layout may come from a
# stranger's model file, so only the layers of its detection models (v3 to 26) are let through.
LAYERS = frozenset(
    "A2C2f AConv ADown Bottleneck BottleneckCSP C1 C2 C2PSA C2f C2fCIB C2fPSA C3 C3Ghost C3k2 C3x CBFuse CBLinear "  # noqa: SIM905
    "Concat Conv DWConv Detect ELAN1 Focus GhostBottleneck GhostConv PSA RepC3 RepConv RepNCSPELAN4 SCDown SPP "
    "SPPELAN SPPF v10Detect nn.ConvTranspose2d nn.Identity nn.MaxPool2d nn.Upsample nn.ZeroPad2d".split()
)
HEADS = ("Detect", "v10Detect")
ACTIVATIONS = (None, "nn.ReLU()", "torch.nn.ReLU()", "nn.SiLU()", "torch.nn.SiLU()", "nn.LeakyReLU(0.1)")


@functools.cache
def library() -> ModuleType:
    """Ultralytics, imported offline, without touching the user's settings or leaving its patches behind."""
    environment, unpatched = dict(os.environ), (torch.save, Image.open)
    with tempfile.TemporaryDirectory() as private:
        os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="0", YOLO_VERBOSE="0", YOLO_CONFIG_DIR=private)
        try:
            import ultralytics.nn.tasks
            import ultralytics.utils.loss
        except ImportError as error:
            raise InputError(f"ultralytics cannot be imported: {error} (on Debian, OpenCV needs libgl1)") from None
        finally:
            os.environ.clear()
            os.environ.update(environment)
            torch.save, Image.open = unpatched
    return ultralytics


def _build(layout: Mapping[str, Any], classes: int) -> Any:
    try:
        names = [row[2] for row in (*layout["backbone"], *layout["head"])]
        if names[-1] not in HEADS:
            raise InputError(f"the ultralytics model ends in {names[-1]}; only detection models are supported")
        if unknown := sorted(set(names) - LAYERS):
            raise InputError(f"the ultralytics model uses unsupported layers: {', '.join(unknown)}")
        if layout.get("activation") not in ACTIVATIONS:
            raise InputError(f"the ultralytics model uses an unsupported activation: {layout['activation']!r}")
        return library().nn.tasks.DetectionModel({**copy.deepcopy(dict(layout)), "nc": classes}, verbose=False)
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"ultralytics cannot build this layout: {type(error).__name__}: {error}") from None


class Graph(nn.ModuleList):
    """Consecutive ultralytics layers. Takes the outputs of all earlier layers and returns those named by `taps`."""

    def __init__(self, layers: Sequence[nn.Module], taps: Sequence[int]) -> None:
        super().__init__(layers)
        self.taps = list(taps)

    def forward(self, earlier: Pyramid) -> Pyramid:
        outputs = list(earlier)
        layer: Any
        for layer in self:
            outputs.append(layer(outputs[layer.f] if isinstance(layer.f, int) else [outputs[at] for at in layer.f]))
        return [outputs[at] for at in self.taps]


class Yolo(Detector):
    network: YoloNetwork

    def __init__(self, network: YoloNetwork, classes: Sequence[str]) -> None:
        # Not checked with the settings, which a run of another detector holds too.
        if any(side % 32 for side in network.image_size):
            raise InputError("image_size must be a multiple of 32 for yolo")
        super().__init__(network, classes)
        first, *layers, head = _build(network.layout, len(classes)).model
        split = len(network.layout["backbone"])
        self.stem = first
        self.body = Graph(layers[: split - 1], range(split))
        self.neck = Graph(layers[split - 1 :], head.f)
        self.head = head

    def load_layers(self, weights: Mapping[str, Tensor]) -> None:
        """Take weights named as in ultralytics' own list of layers."""
        nn.ModuleList([self.stem, *self.body, *self.neck.children(), self.head]).load_state_dict(weights)

    def backbone(self, images: Tensor) -> Pyramid:
        return self.body([self.stem(self.prepared(images))])

    def _outputs(self, pyramid: Pyramid) -> tuple[Tensor, Tensor]:
        """Edge logits (N, cells, 4 * bins) and class logits (N, cells, classes), from the one-to-many branch."""
        edges, classes = (
            as_cells([branch(level) for branch, level in zip(branches, pyramid, strict=True)]).float()
            for branches in (self.head.cv2, self.head.cv3)
        )
        return edges, classes

    def predict(self, pyramid: Pyramid) -> tuple[Tensor, Tensor]:
        edges, classes = self._outputs(pyramid)
        if (bins := self.head.reg_max) > 1:  # each distance to an edge is the mean of a distribution over cells
            shares = edges.transpose(1, 2).reshape(-1, 4, bins, int(edges.shape[1])).softmax(2)
            edges = (shares * torch.arange(bins, device=edges.device)[:, None]).sum(2).transpose(1, 2)
        centres = [cell_centres(level) for level in pyramid]
        cell_size = torch.cat([2 * level[:1].expand_as(level) for level in centres])
        before, after = edges[..., :2] * cell_size, edges[..., 2:] * cell_size
        return torch.cat([torch.cat(centres) + (after - before) / 2, before + after], -1), classes.sigmoid()

    def losses(self, clips: Tensor, targets: Targets) -> dict[str, Tensor]:
        pyramid = self.clip_pyramid(clips)
        edges, classes = self._outputs(pyramid)
        network = self.network
        gains = SimpleNamespace(box=network.box_weight, cls=network.class_weight, dfl=network.edge_weight)
        model = SimpleNamespace(parameters=self.parameters, args=gains, model=[self.head])
        real = targets.classes >= 0
        truth = {"batch_idx": real.nonzero()[:, 0], "cls": targets.classes[real], "bboxes": targets.boxes[real]}
        outputs: dict[str, Any] = {"boxes": edges.transpose(1, 2), "scores": classes.transpose(1, 2)}
        with torch.autocast(edges.device.type, enabled=False):
            outputs["feats"] = [level[:, :0].float() for level in pyramid]  # only their shape and type are read
            terms, _ = library().utils.loss.v8DetectionLoss(model)(outputs, truth)
        return dict(zip(("box", "class", "edges"), terms / len(edges), strict=True))
