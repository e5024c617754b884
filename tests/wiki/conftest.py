"""Tests against a real MediaWiki. See support/mediawiki.py and support/wiki_*.py."""

import pytest

from support.mediawiki import mediawiki


@pytest.fixture
def wiki(tmp_path):
    """A new MediaWiki 1.43, with its clock stopped."""
    with mediawiki(tmp_path / "wiki") as wiki:
        yield wiki
