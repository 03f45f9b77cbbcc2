import jax.extend
import pytest

from tfops._untile import interpreter, work
from tfops._untile.forms.form import NoRule


@pytest.fixture
def eager_to_rewrite(monkeypatch):
    """Makes every rewrite pay, so that small arrays reach every rule."""
    monkeypatch.setattr(work.Costs, "pays", lambda *_: True)


@pytest.fixture(autouse=True)
def rules_raise_nothing_unforeseen(request, monkeypatch):
    """Users never see a rule's own fault, so here it must show. JAX's refusals have no class."""
    if not any(word in request.node.nodeid for word in ("shard", "refuses")):
        refusals = NoRule, jax.extend.core.InconclusiveDimensionOperation
        monkeypatch.setattr(interpreter, "REFUSALS", refusals)


@pytest.fixture(autouse=True)
def every_parameter_is_known(monkeypatch):
    """For users, a parameter that JAX has added only turns a rule off. Here it must show too."""
    is_understood, unknown = interpreter.is_understood, []

    def noting(eqn):
        if not is_understood(eqn) and "branches_platforms" not in eqn.params:
            unknown.append((eqn.primitive.name, *eqn.params))
        return is_understood(eqn)

    monkeypatch.setattr(interpreter, "is_understood", noting)
    yield
    assert not unknown, "List the parameters in tfops/_jax/parameters.py, if the rules allow them."
