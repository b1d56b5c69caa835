"""A frozen network's convolutions in bfloat16, one frame at a time and inside the cache.

ONNX Runtime has no bfloat16 convolution on a CPU, and int8 blurs a faint gate. The network itself is written once,
in torch: `lowering` reads its traced graph, `program` turns layers into tables, and `kernel` runs the tables.
"""
