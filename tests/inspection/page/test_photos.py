"""An open photo takes an edit only if it has an effect."""

import pytest
from reviewed_walls import wall_survey

from crackbench.api.measure import surveying
from crackbench.errors import CrackbenchError
from crackbench.inspection import SurveyFolder
from crackbench.inspection.corrections import Split
from crackbench.inspection.page import Session


def test_a_split_where_no_crack_is_is_refused(tmp_path):
    root = wall_survey(tmp_path)
    session = Session(root, lambda given: surveying(given, SurveyFolder(root)))
    photo = session.open(next(iter(session.photos)))

    with pytest.raises(CrackbenchError, match="would change nothing"):
        photo.with_edit(photo.after([]), Split((2, 2)))
