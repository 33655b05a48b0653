"""The series that PyTorch runs: `eager`, `compile`, and ports with compiler(torch)."""
