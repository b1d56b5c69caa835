"""Moving the convolutions that follow from the frames out of a traced graph and into a `Program`."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from perception.compiled.program import Builder, Map
from perception.onnx_runner import Graph, session_of

SCALE = 1 / 255  # of a network's pixels
# Handing a value back to ONNX Runtime takes as long as about this many multiplications there.
EXIT_COST = 64


def lowered(graph: bytes, inputs: Mapping[str, np.ndarray]) -> Graph:
    """The same function as `graph`, which takes arrays like `inputs`. It stays whole where there is no gain."""
    model = onnx.load_from_string(graph)
    nodes = model.graph.node
    first = next((node for node in nodes if node.op_type == "Conv"), None)
    if first is None or any(each.type == each.GRAPH for node in nodes for each in node.attribute):
        return Graph(graph)
    centred = _centring(model, first.input[0], inputs)
    if centred is None:
        return Graph(graph)

    builder = Builder(*inputs["frames"].shape[1:3])
    maps = _Reader(model.graph, builder).maps_from(first.input[0])
    rest, exits = _upstream(model, [each.name for each in model.graph.output], maps)
    if builder.multiplications <= EXIT_COST * sum(np.prod(maps[name].shape) for name in exits):
        return Graph(graph)
    rest.graph.input.extend(_floats(name, ["batch", *maps[name].shape]) for name in exits)
    return Graph(rest.SerializeToString(), builder.program([maps[name] for name in exits], centred), exits)


def _centring(model: onnx.ModelProto, name: str, inputs: Mapping[str, np.ndarray]) -> bool | None:
    """Whether the tensor `name` is the frames less their mean colour, the frames as they are, or (None) neither.

    Trying it on frames of every contrast tells, however the network's author has written it.
    """
    probe, _ = _upstream(model, [name], ())
    probe.graph.ClearField("output")
    probe.graph.output.append(helper.make_empty_tensor_value_info(name))
    session, random = session_of(probe.SerializeToString()), np.random.default_rng(0)
    ranges = (0, 256), ((20, 90, 140), (24, 120, 150)), (255, 256)
    frames = np.stack([random.integers(*ends, inputs["frames"].shape[1:]) for ends in ranges]).astype(np.uint8)
    feed = {key: value[:1].repeat(len(frames), 0) for key, value in inputs.items()} | {"frames": frames}
    (seen,) = session.run(None, {each.name: feed[each.name] for each in session.get_inputs()})
    images = frames.transpose(0, 3, 1, 2) * SCALE
    for centred, expected in ((False, images), (True, images - images.mean((2, 3), keepdims=True))):
        if seen.shape == expected.shape and np.allclose(seen, expected, atol=1e-4):
            return centred
    return None


class _Reader:
    """Follows a graph from its image for as long as the builder knows its operations."""

    def __init__(self, graph: onnx.GraphProto, builder: Builder) -> None:
        self._nodes, self._builder = graph.node, builder
        self._constants = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
        self._maps: dict[str, Map] = {}
        self._convolutions: dict[str, onnx.NodeProto] = {}

    def maps_from(self, image: str) -> dict[str, Map]:
        self._image, self._maps[image] = image, replace(self._builder.frame, scale=SCALE)
        for node in self._nodes:
            if found := self._map_of(node):
                self._maps[node.output[0]] = found
        return {name: each for name, each in self._maps.items() if name != image}

    def _map_of(self, node: onnx.NodeProto) -> Map | None:
        given, name = _attributes(node), node.output[0]
        maps = [self._maps[each] for each in node.input if each in self._maps and each != self._image]
        whole = len(maps) == len(node.input)
        match node.op_type:
            case "Constant" if "value" in given:
                self._constants[name] = numpy_helper.to_array(given["value"])
            case "Identity" if node.input[0] in self._constants:
                self._constants[name] = self._constants[node.input[0]]
            case "Conv" if node.input[0] in self._maps:
                # One with no activation is a head, and stays in float32: bfloat16 would round its boxes to pixels.
                self._convolutions[name] = node
            case "Relu" | "LeakyRelu" if node.input[0] in self._convolutions:
                return self._convolution(self._convolutions[node.input[0]], given.get("alpha", 0.0))
            case "Add" if whole and maps[0].shape == maps[1].shape:
                return self._builder.add(*maps)
            case "Concat" if whole and given["axis"] == 1:
                return self._builder.join(maps)
            case "Resize" if maps and given["mode"] == b"nearest" and given.get("nearest_mode") == b"floor":
                doubles = np.array_equal(self._constants.get(node.input[-1], ()), (1, 1, 2, 2))
                if doubles and len(node.input) == 3 and given["coordinate_transformation_mode"] == b"asymmetric":
                    return self._builder.upsample(maps[0], 2)
        return None

    def _convolution(self, node: onnx.NodeProto, slope: float) -> Map | None:
        given = _attributes(node)
        if not all(name in self._constants for name in node.input[1:]) or not 0 <= slope <= 1:
            return None
        weights, *bias = (self._constants[name] for name in node.input[1:])
        even = all(len(set(given.get(name, ()))) == 1 for name in ("kernel_shape", "strides", "pads"))
        if not even or given["pads"][0] > 1 or given["group"] != 1 or given["dilations"] != [1, 1]:
            return None
        offsets = bias[0] if bias else np.zeros(len(weights))
        source = self._maps[node.input[0]]
        return self._builder.convolve(source, weights, offsets, given["strides"][0], given["pads"][0], slope)


def _upstream(model: onnx.ModelProto, outputs: list[str], known: Collection[str]) -> tuple[onnx.ModelProto, list[str]]:
    """A copy with only the nodes that compute `outputs` from inputs and the `known`, and which of those it reads."""
    needed, nodes = set(outputs), []
    for node in reversed(model.graph.node):
        if any(name in needed and name not in known for name in node.output):
            needed.update(node.input)
            nodes.append(node)
    inputs, weights = (
        [each for each in part if each.name in needed] for part in (model.graph.input, model.graph.initializer)
    )
    graph = helper.make_graph(nodes[::-1], model.graph.name, inputs, model.graph.output, weights)
    pruned = helper.make_model(graph, opset_imports=model.opset_import, ir_version=model.ir_version)
    return pruned, [name for name in known if name in needed]


def _attributes(node: onnx.NodeProto) -> dict[str, Any]:
    return {each.name: helper.get_attribute_value(each) for each in node.attribute}


def _floats(name: str, shape: list[Any]) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)
