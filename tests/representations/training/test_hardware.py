import pytest
import torch

from configs.schema import InputError
from representations.training.hardware import choose_device


@pytest.fixture
def gpus(monkeypatch):
    """Pretend that there is a GPU for each flag, on which torch has kernels or has none."""

    def pretend(*work):
        real = torch.ones

        def ones(shape, device):
            if not work[device.index or 0]:
                raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nCUDA ...")
            return real(shape)

        monkeypatch.setattr(torch.cuda, "device_count", lambda: len(work))
        monkeypatch.setattr(torch, "ones", ones)

    return pretend


@pytest.mark.parametrize(("work", "chosen"), [([], "cpu"), ([True], "cuda:0"), ([False, True], "cuda:1")])
def test_auto_takes_the_first_gpu_that_works(gpus, work, chosen):
    gpus(*work)
    assert choose_device("auto") == torch.device(chosen)


def test_a_gpu_that_is_too_old_is_passed_over_or_refused(gpus, caplog):
    gpus(False)
    assert choose_device("auto") == torch.device("cpu")
    assert "no kernel image" in caplog.text
    with pytest.raises(InputError, match=r"no kernel image .* device; use device=cpu"):
        choose_device("cuda")
