from .marker_sheet import write_marker_sheet as write_marker_sheet
from .survey_report import survey_page as survey_page
from .survey_text import inventory_text as inventory_text
