from .board_table import leaderboard_text as leaderboard_text
from .compare_table import comparison_text as comparison_text
from .formats import FORMATS as FORMATS
from .page import write_page as write_page
from .paper_figures import write_curves as write_curves
from .paper_figures import write_image_figure as write_image_figure
from .search_path import search_text as search_text
from .set_tables import set_tables_text as set_tables_text
