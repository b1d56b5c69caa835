"""TensorRT takes a uint8 input only if a Cast to float is all that reads it."""

import onnx
from onnx import TensorProto, helper

# These only pick or arrange the values of their first input, so they give the same in any type.
ARRANGING = {"Transpose", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Slice", "Gather", "Split", "Identity"}


def cast_first(graph: onnx.GraphProto, name: str) -> None:
    """Rewrite `graph` so that its input `name` is cast at once, whatever an encoder does with it first."""
    if name not in (each.name for each in graph.input):
        return
    floats = {name: f"{name}.float"}  # the tensors that were uint8, and their names now
    nodes = [helper.make_node("Cast", [name], [floats[name]], to=TensorProto.FLOAT)]
    for node in graph.node:
        for at, source in enumerate(node.input):
            if source not in floats:
                continue
            node.input[at] = floats[source]
            if node.op_type in ARRANGING and at == 0:
                floats |= {output: output for output in node.output}
            elif node.op_type not in ("Cast", "Shape"):  # it computes in uint8, which wraps around as no float does
                node.input[at] = f"{source}.uint8.{len(nodes)}"
                nodes.append(helper.make_node("Cast", [floats[source]], [node.input[at]], to=TensorProto.UINT8))
        nodes.append(node)
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, graph.initializer))
