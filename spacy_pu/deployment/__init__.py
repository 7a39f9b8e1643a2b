"""Making a trained pipeline faster: with ONNX Runtime, or by distilling it into a small CNN."""
