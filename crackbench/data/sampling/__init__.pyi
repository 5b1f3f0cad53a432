from .crops import CropSource as CropSource
from .tiles import TileCache as TileCache
