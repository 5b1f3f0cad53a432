from .export import export_onnx as export_onnx
from .int8 import weights_in as weights_in
