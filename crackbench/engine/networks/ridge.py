"""A ridge filter: what can be had with no training."""

from collections.abc import Sequence

import torch
from mmseg.registry import MODELS
from torch import Tensor, nn
from torch.nn.functional import conv2d, pad


class RidgeFilter(nn.Module):
    """The strength of dark lines: the Hessian's larger eigenvalue, at its best scale.

    Args:
        sigmas: The scales, in px. Each answers best to a line about twice as wide.
        contrast: The strength, in standard deviations of the input, that scores 0.5.
    """

    kernels: Tensor

    def __init__(self, sigmas: Sequence[float] = (1, 2, 4), contrast: float = 0.25) -> None:
        super().__init__()
        self.contrast = contrast
        self.reach = round(4 * max(sigmas))
        offsets = torch.arange(-self.reach, self.reach + 1.0)
        kernels = []
        for sigma in sigmas:
            # Derivatives in units of sigma, so that the scales can be compared.
            u = offsets / sigma
            smooth = torch.softmax(-(u**2) / 2, dim=0)
            slope, bend = u * smooth, (u**2 - 1) * smooth
            bend -= bend.sum() * smooth
            kernels += [smooth.outer(bend), bend.outer(smooth), slope.outer(slope)]
        self.register_buffer("kernels", torch.stack(kernels)[:, None])

    def forward(self, image: Tensor) -> tuple[Tensor]:
        """Return the logarithm of the strength, which serves as a logit."""
        grey = pad(image.mean(dim=1, keepdim=True), [self.reach] * 4, mode="replicate")
        hessian = conv2d(grey, self.kernels).float()
        xx, yy, xy = hessian[:, 0::3], hessian[:, 1::3], hessian[:, 2::3]
        larger = (xx + yy) / 2 + torch.sqrt(((xx - yy) / 2) ** 2 + xy**2)
        strength = larger.amax(dim=1, keepdim=True).clamp(min=1e-3) / self.contrast
        return (3 * strength.log(),)  # steep enough to spread over the candidate thresholds


MODELS.register_module(module=RidgeFilter)
