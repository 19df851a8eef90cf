"""Each test that takes `lib` runs on NumPy, and on CuPy and PyTorch where they can run."""

from types import SimpleNamespace

import numpy as np
import pytest


def pytest_configure(config):
    config.addinivalue_line("filterwarnings", "error::UserWarning:test_.*")


@pytest.fixture(params=["numpy", "cupy", "torch", "torch-cpu"])
def lib(request):
    """Moves arrays to and from a library, whose current stream is not the default one."""
    if request.param == "numpy":
        yield SimpleNamespace(put=np.array, get=np.asarray, device="cpu")
    elif request.param == "torch-cpu":
        torch = pytest.importorskip("torch")
        yield SimpleNamespace(put=lambda x: torch.tensor(np.array(x)), get=np.asarray, device="cpu")
    elif request.param == "cupy":
        cupy = pytest.importorskip("cupy")
        if not cupy.is_available():
            pytest.skip("no GPU")
        with cupy.cuda.Stream(non_blocking=True):
            yield SimpleNamespace(put=cupy.array, get=cupy.asnumpy, device="cuda")
    else:
        torch = pytest.importorskip("torch")
        if not torch.cuda.is_available():
            pytest.skip("no GPU")

        def put(values):
            # The values arrive late, so that work on any other stream would miss them.
            source = torch.as_tensor(np.array(values), device="cuda")
            made = torch.zeros_like(source)
            torch.cuda._sleep(2_000_000)
            return made.copy_(source)

        with torch.cuda.stream(torch.cuda.Stream()):
            yield SimpleNamespace(put=put, get=lambda tensor: tensor.cpu().numpy(), device="cuda")


@pytest.fixture(params=["float32", "float64", "complex64", "complex128"])
def whole_numbers(request):
    """Makes arrays whose products are exact in each type."""
    random = np.random.default_rng(1)

    def make(*shape):
        values = random.integers(-4, 5, shape) + 1j * random.integers(-4, 5, shape)
        return (values if "complex" in request.param else values.real).astype(request.param)

    return make
