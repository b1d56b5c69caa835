"""What turns features and sensors into actions: the network, the controller around it, and its ONNX graph."""
