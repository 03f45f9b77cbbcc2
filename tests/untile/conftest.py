import pytest

from tfops._untile import forms, interpreter, jaxprs, work


@pytest.fixture
def eager_to_rewrite(monkeypatch):
    """Makes every rewrite pay, so that small arrays reach every rule."""
    monkeypatch.setattr(work, "pays", lambda *_: True)


@pytest.fixture(autouse=True)
def rules_raise_nothing_unforeseen(request, monkeypatch):
    """Users never see a rule's own fault, so here it must show. JAX's refusals have no class."""
    if not any(word in request.node.nodeid for word in ("shard", "refuses")):
        monkeypatch.setattr(interpreter, "REFUSALS", (forms.NoRule, jaxprs.Inconclusive))
