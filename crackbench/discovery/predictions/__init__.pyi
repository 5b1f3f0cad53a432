from .array_values import ArrayReader as ArrayReader
from .array_values import counted_window as counted_window
from .prediction_files import pair_folders as pair_folders
from .prediction_files import pair_known as pair_known
from .prediction_files import pair_lists as pair_lists
from .score_scales import check_kind as check_kind
from .score_scales import with_scale as with_scale
