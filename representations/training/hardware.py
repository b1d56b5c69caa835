"""Choose the device and the precision, and set the memory allocator up for training."""

import ctypes
import logging
import platform
import warnings

import torch

from configs.schema import InputError

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # from malloc.h

log = logging.getLogger(__name__)


def choose_device(name: str) -> torch.device:
    """`auto` is the first GPU that works, or else the CPU."""
    if name == "auto":
        for gpu in (torch.device("cuda", index) for index in range(torch.cuda.device_count())):
            if not (fault := _fault_of(gpu)):
                return gpu
            log.warning("passing over %s, on which torch %s cannot run: %s", gpu, torch.__version__, fault)
        return torch.device("cpu")
    device = torch.device(name)
    found = {"cpu": 1, "cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available())}
    if (device.index or 0) >= found[device.type]:
        raise InputError(f"device={name} is not available on this machine")
    if device.type != "cpu" and (fault := _fault_of(device)):
        raise InputError(f"torch {torch.__version__} cannot run on device={name}: {fault}; use device=cpu")
    return device


def _fault_of(device: torch.device) -> str | None:
    """torch counts a GPU that is too old for its kernels, cuDNN or driver, or is full. Only running something tells."""
    try:
        with warnings.catch_warnings(action="ignore"):
            ones = torch.ones((1, 1, 2, 2), device=device)
            torch.conv2d(ones, ones).sum().item()
    except (RuntimeError, torch.cuda.DeferredCudaCallError) as error:
        return str(error).strip().partition("\n")[0] or type(error).__name__
    return None


def choose_precision(name: str, device: torch.device) -> torch.dtype:
    """`auto` is bfloat16 where the hardware computes in it, since emulating it is slower than float32."""
    if name != "auto":
        return getattr(torch, name)
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.bfloat16 if native else torch.float32


def autocast(device: torch.device, precision: torch.dtype) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=precision == torch.bfloat16)


def keep_freed_memory() -> None:
    """glibc hands large blocks back to the system at once. Faulting them in again can take a third of a run."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_MAX, 0)
        mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
