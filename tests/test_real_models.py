"""Published models, unedited and with TensorFlow not loaded, against TensorFlow's results."""

import pytest

from scripts.real_models import model_driver

pytestmark = [pytest.mark.heavy, pytest.mark.cpu]


@pytest.mark.usefixtures("tf")
@pytest.mark.parametrize("name", model_driver.SMALL)
def test_values_and_gradients_are_tensorflows(name, monkeypatch):
    monkeypatch.delenv("KERAS_BACKEND")
    status, detail = model_driver.check(name)
    assert status == "match", detail
