"""Moving the convolutions that follow from the frames out of a traced graph and into a `Program`."""

from collections.abc import Collection, Mapping
from itertools import chain, product
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from perception.compiled.program import Builder, Map
from perception.onnx_forward import Graph, session_of

FLOAT = onnx.TensorProto.FLOAT
# Handing a value back to ONNX Runtime takes as long as about this many multiplications there.
EXIT_COST = 64
BLOCKS = 2, 4, 8, 16  # pixels a side that are tried as the surroundings of a pixel
PROBES = ([0] * 3, [256] * 3), ([20, 90, 140], [24, 120, 150]), ([255] * 3, [256] * 3)  # ranges of red, green and blue
MOST_VALUES = 2**27  # in a program's memory, far beyond any cache and well within its 32-bit offsets


def lowered(graph: bytes, inputs: Mapping[str, np.ndarray]) -> Graph:
    """The same function as `graph`, which takes arrays like `inputs`. It stays whole where there is no gain."""
    model = onnx.load_from_string(graph)
    nodes = model.graph.node
    kinds = {node.op_type for node in nodes}
    if "Conv" not in kinds or any(each.type == each.GRAPH for node in nodes for each in node.attribute):
        return Graph(graph)
    builder = Builder(*inputs["frames"].shape[1:3])
    maps = _Reader(model, builder, inputs).maps()
    rest, exits = _upstream(model, [each.name for each in model.graph.output], maps)
    cost = EXIT_COST * sum(np.prod(maps[name].shape) for name in exits)
    if builder.multiplications <= cost or builder.size > MOST_VALUES:
        return Graph(graph)
    rest.graph.input.extend(helper.make_tensor_value_info(name, FLOAT, ["batch", *maps[name].shape]) for name in exits)
    return Graph(rest.SerializeToString(), builder.program([maps[name] for name in exits]), exits)


class _Reader:
    """Follows a graph from its image for as long as the builder knows its operations.

    Preparing and upsampling can be written in many ways, so it knows them by what they do to frames of every contrast.
    """

    def __init__(self, model: onnx.ModelProto, builder: Builder, inputs: Mapping[str, np.ndarray]) -> None:
        self._model, self._nodes, self._builder = model, model.graph.node, builder
        self._constants = {each.name: numpy_helper.to_array(each) for each in model.graph.initializer}
        self._maps: dict[str, Map] = {}
        self._images: dict[str, Map] = {}
        self._convolutions: dict[str, onnx.NodeProto] = {}  # those of a map, by their output

        random, shape = np.random.default_rng(0), inputs["frames"].shape[1:]
        frames = np.stack([random.integers(low, high, shape, np.uint8) for low, high in PROBES])
        convolved = [node.input[0] for node in self._nodes if node.op_type == "Conv"]
        resized = [name for node in self._nodes if node.op_type == "Resize" for name in (node.input[0], *node.output)]
        feed = {name: value[:1].repeat(len(frames), 0) for name, value in inputs.items()} | {"frames": frames}
        self._frames, self._seen = frames, _values(model, list(dict.fromkeys(convolved + resized)), feed)

    def maps(self) -> dict[str, Map]:
        """Every tensor that the builder has been given the layers for."""
        for node in self._nodes:
            if found := self._map_of(node):
                self._maps[node.output[0]] = found
        return self._maps

    def _map_of(self, node: onnx.NodeProto) -> Map | None:
        given, name = _attributes(node), node.output[0]
        maps = [self._maps[each] for each in node.input if each in self._maps]
        match node.op_type:
            case "Constant" if "value" in given:
                self._constants[name] = numpy_helper.to_array(given["value"])
            case "Identity" | "Cast" if given.get("to", FLOAT) == FLOAT:
                tables: list[dict[str, Any]] = [self._constants, self._maps, self._convolutions]
                for known in tables:
                    if node.input[0] in known:
                        known[name] = known[node.input[0]]
            case "Conv" if maps or self._image(node.input[0]):
                # It waits for its reader. A head has none here, and stays in float32: bfloat16 would round its boxes.
                self._convolutions[name] = node
            case "Relu" | "LeakyRelu":
                return self._convolution(node.input[0], given.get("alpha", 0.0))
            case "Add" if len(maps) == 2 and maps[0].shape == maps[1].shape:
                return self._builder.add(*maps)
            case "Concat" if maps and given["axis"] == 1:
                parts = [part for each in node.input if (part := self._maps.get(each) or self._convolution(each, 1))]
                return self._builder.join(parts) if len(parts) == len(node.input) else None
            case "Resize" if maps and given["mode"] == b"nearest":
                if np.array_equal(self._seen[name], self._seen[node.input[0]].repeat(2, 2).repeat(2, 3)):
                    return self._builder.upsample(maps[0], 2)
        return None

    def _image(self, name: str) -> Map | None:
        """The tensor as one of the builder's images, if some block and some constant of the graph make it one."""
        seen, size = self._seen[name], self._frames.shape[1:3]
        if name in self._images or seen.shape[1:] != (3, *size):
            return self._images.get(name)
        if [each.name for each in _upstream(self._model, [name], ())[0].graph.input] != ["frames"]:
            return None  # it reads the state too, which the probes leave at its start
        blocks = [(side, side) for side in BLOCKS if side <= min(size)]
        greys = sorted({0, *(255 * each.item() for each in self._constants.values() if each.size == 1)})
        greys = [grey for grey in greys if 0 <= grey <= 255]
        for form in chain(product([(0, 0)], greys, [0]), product([size, *blocks], [0], greys)):
            trial = Builder(*size)
            image = trial.image(*form)
            if np.allclose(trial.program([image])(self._frames)[0] * image.scale, seen, rtol=2**-8, atol=1e-4):
                return self._images.setdefault(name, self._builder.image(*form))
        return None

    def _convolution(self, output: str, slope: float) -> Map | None:
        node = self._convolutions.get(output)
        if node is None or not all(name in self._constants for name in node.input[1:]) or not 0 <= slope <= 1:
            return None
        given, (weights, *bias) = _attributes(node), (self._constants[name] for name in node.input[1:])
        even = all(len(set(given.get(name, ()))) == 1 for name in ("kernel_shape", "strides", "pads"))
        if not even or given["pads"][0] > 1 or given["group"] != 1 or given["dilations"] != [1, 1]:
            return None
        offsets = bias[0] if bias else np.zeros(len(weights))
        source = self._maps.get(node.input[0]) or self._images[node.input[0]]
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


def _values(model: onnx.ModelProto, names: list[str], inputs: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    probe, _ = _upstream(model, names, ())
    probe.graph.ClearField("output")
    probe.graph.output.extend(map(helper.make_empty_tensor_value_info, names))
    session = session_of(probe.SerializeToString())
    return dict(
        zip(names, session.run(None, {each.name: inputs[each.name] for each in session.get_inputs()}), strict=True)
    )


def _attributes(node: onnx.NodeProto) -> dict[str, Any]:
    return {each.name: helper.get_attribute_value(each) for each in node.attribute}
