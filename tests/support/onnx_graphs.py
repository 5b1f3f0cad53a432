"""An ONNX file as another program would write it."""

import onnx
from onnx import parser


def write_onnx(
    path="net.onnx",
    given="float[N,3,H,W]",
    cut=100,
    ending="y = Identity(z)",
    gives="float[] y",
    red=0,
    axis=1,
):
    """Write a graph in which z, the logit, is positive where the red is under the cut."""
    slope = 0.5 if cut > 1 else 30
    text = f"""<ir_version: 8, opset_import: ["": 13]> net ({given} x) => ({gives})
    <int64[1] red = {{{red}}}, float cut = {{{cut:f}}}, float slope = {{{slope:f}}}> {{
        f = Cast<to=1>(x)  r = Gather<axis={axis}>(f, red)  d = Sub(cut, r)  z = Mul(d, slope)
        n = Neg(z)  {ending} }}"""
    onnx.save(parser.parse_model(text), path)
    return path
