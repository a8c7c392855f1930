import os
import shutil

import pytest

from capt.core.errors import InputError
from capt.core.metrics.corenlp import fetch_jars, find_jars


@pytest.fixture(scope="session")
def java():
    if not shutil.which("java"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Java is not installed")


@pytest.fixture(scope="session")
def corenlp(java):
    """CI fetches CoreNLP. Elsewhere, 380 MB are not downloaded unasked."""
    if os.environ.get("CI"):
        fetch_jars()
    try:
        return find_jars(None)[0].parent
    except InputError as error:
        pytest.skip(str(error))
