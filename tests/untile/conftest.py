import pytest

from tfops._untile import work


@pytest.fixture
def eager_to_rewrite(monkeypatch):
    """Makes every rewrite pay, so that small arrays reach every rule."""
    monkeypatch.setattr(work, "pays", lambda *_: True)
