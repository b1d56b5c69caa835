"""A detector's input as local contrast, in which faint and vivid gates look much alike in water of any colour."""

import torch
from torch import Tensor, nn
from torch.nn import functional

BLOCK = 4  # pixels a side
CHUNK = 4  # training images that are squashed together, and stay in the cache meanwhile


class LocalContrast(nn.Module):
    """d / (|d| + `half`), where d is a pixel less its surroundings, in grey levels.

    The surroundings are the means of blocks, enlarged bilinearly. Both steps are written as products of matrices,
    which at 96 px take ONNX Runtime half the time of pooling and resizing. At 416 px they are the slower way.
    """

    to_rows: Tensor
    from_rows: Tensor
    to_columns: Tensor
    from_columns: Tensor

    def __init__(self, image_size: tuple[int, int], half: float) -> None:
        super().__init__()
        self.half_level = half / 255
        rows, columns = map(_resamplers, image_size)
        matrices = {"to_rows": rows[0].T, "from_rows": rows[1].T}
        matrices |= {"to_columns": columns[0].kron(torch.eye(3)), "from_columns": columns[1].kron(torch.eye(3))}
        for name, matrix in matrices.items():
            self.register_buffer(name, matrix.contiguous(), persistent=False)

    def forward(self, images: Tensor) -> Tensor:
        """Images (N, 3, H, W) in 0..1 to the same shape in -1..1."""
        lines = images.permute(0, 2, 3, 1).flatten(2)  # (N, H, W × 3), as they lie in memory
        with torch.autocast(images.device.type, enabled=False):  # half precision would round off a grey level
            if self.training and images.is_cpu:
                squashed = torch.cat([self._squashed(part) for part in lines.split(CHUNK)])
            else:
                squashed = self._squashed(lines)
        return squashed.reshape(-1, *images.shape[2:], 3).permute(0, 3, 1, 2)

    def _squashed(self, lines: Tensor) -> Tensor:
        difference = lines - self.from_rows @ (self.to_rows @ lines @ self.to_columns @ self.from_columns)
        return difference / (difference.abs() + self.half_level)


def _resamplers(pixels: int) -> tuple[Tensor, Tensor]:
    """Along one axis: (pixels, blocks), which takes the blocks' means, and (blocks, pixels), which enlarges them."""
    means = functional.avg_pool1d(torch.eye(pixels), BLOCK)
    return means, functional.interpolate(torch.eye(means.shape[1])[None], pixels, mode="linear")[0]
