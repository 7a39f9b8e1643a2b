import json
import shutil
from pathlib import Path

import pytest

from spacy_pu.pipeline.saved import FORMAT_VERSION
from tests.compatibility.observations import observe


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_every_format_gives_what_it_gave(version, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name(f"format_{version}.zip"), tmp_path)
    expected, found = json.loads((tmp_path / "expected.json").read_text()), observe(tmp_path)
    assert found["exact"] == expected["exact"]
    assert found["scores"] == pytest.approx(expected["scores"], abs=0.01)
