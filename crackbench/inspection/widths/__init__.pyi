from .along import Widths as Widths
from .along import measure_widths as measure_widths
from .judged import JudgedWidth as JudgedWidth
from .judged import judged_width as judged_width
from .resolution import LEAST_LIMIT_PX as LEAST_LIMIT_PX
