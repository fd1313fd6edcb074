"""Export DINOv2-small, the peer of benchmarks/accuracy.py, so that both run in onnxruntime.

python -m training.export_dinov2 FILE.onnx

It needs torch, onnx and transformers.
"""

import sys

import torch
from transformers import AutoModel

if __name__ == "__main__":
    model = AutoModel.from_pretrained("facebook/dinov2-small").eval()
    example = torch.zeros(1, 3, 224, 224)
    torch.onnx.export(model, example, sys.argv[1], input_names=["pixels"], dynamo=False)
