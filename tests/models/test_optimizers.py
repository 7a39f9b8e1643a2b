import numpy
import pytest
import torch

from spacy_pu.models.optimizers import create_adamw


@pytest.mark.parametrize(("name", "rate"), [("layer.weight", 0.01), ("W", 0.05)])
def test_adamw_equals_torchs_own(name, rate):
    random = numpy.random.default_rng(0)
    weights, *gradients = random.normal(size=(6, 3, 4)).astype("float32")
    reference = torch.tensor(weights, requires_grad=True)
    ours, theirs = create_adamw(0.01, head_rate_factor=5), torch.optim.AdamW([reference], rate)
    for gradient in gradients:
        reference.grad = torch.tensor(gradient)
        theirs.step()
        weights, left = ours((1, name), weights, gradient)
        assert not left.any()
    assert weights == pytest.approx(reference.detach().numpy(), abs=1e-6)
