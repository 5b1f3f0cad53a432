from .augmentation import Augmentation as Augmentation
from .catalogue import AUGMENTATIONS as AUGMENTATIONS
from .colour import overlaid as overlaid
from .framing import shrunk as shrunk
from .parameters import by_chance as by_chance
from .parameters import check_range as check_range
from .parameters import log_uniform as log_uniform
