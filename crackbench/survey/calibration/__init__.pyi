from .exif import Camera as Camera
from .marker import CELLS as CELLS
from .marker import find_markers as find_markers
from .marker import marker_cells as marker_cells
from .marker import marker_scale as marker_scale
from .scale import Scale as Scale
from .scale import Size as Size
from .scale import frame as frame
