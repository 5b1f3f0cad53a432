from .export import export_onnx as export_onnx
