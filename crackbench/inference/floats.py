"""An 8-bit graph with its matrix products in floats, since a GPU would hand them to the CPU."""

import numpy as np
import onnx
from onnx.numpy_helper import from_array, to_array


def in_floats(content: bytes) -> bytes:
    """Return an ONNX file with the same weights, and ``MatMul`` in place of ``MatMulInteger``.

    Dynamic quantisation writes each product as DynamicQuantizeLinear, MatMulInteger, Cast and a
    Mul by both scales. The input is now left unrounded at a scale of 1, so the rest still holds.
    """
    model = onnx.load_from_string(content)
    graph = model.graph
    stored = {tensor.name: tensor for tensor in graph.initializer}
    products = [n for n in graph.node if n.op_type == "MatMulInteger"]
    if not products or any(len(n.input) < 4 or not {*n.input[1::2]} <= {*stored} for n in products):
        return content
    others = [node for node in graph.node if node.op_type != "MatMulInteger"]
    used_otherwise = {name for node in others for name in node.input}
    rounding = [node for node in others if node.op_type == "DynamicQuantizeLinear"]
    rounding = [node for node in rounding if node.output[0] not in used_otherwise]
    unrounded = {node.output[0]: node.input[0] for node in rounding}
    if any(node.input[0] not in unrounded for node in products):
        return content
    for node in products:
        rounded, levels, _, zero = node.input
        weight = to_array(stored[levels]).astype(np.float32) - to_array(stored[zero])
        graph.initializer.append(from_array(weight, name := f"{node.output[0]}_weight"))
        node.CopyFrom(onnx.helper.make_node("MatMul", [unrounded[rounded], name], node.output))
    for node in rounding:
        node.CopyFrom(onnx.helper.make_node("Constant", [], node.output[1:2], value_float=1.0))
    graph.ClearField("value_info")
    return bytes(model.SerializeToString())
