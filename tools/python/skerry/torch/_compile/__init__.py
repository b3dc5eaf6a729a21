"""The back end of torch.compile. PyTorch differentiates, and Skerry compiles both passes."""
