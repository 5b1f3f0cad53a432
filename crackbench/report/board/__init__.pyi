from .board_table import leaderboard_text as leaderboard_text
from .compare_table import comparison_text as comparison_text
from .formats import FORMATS as FORMATS
from .page import write_page as write_page
from .search_path import search_text as search_text
