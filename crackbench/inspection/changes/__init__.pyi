from .comparison import Comparison as Comparison
from .comparison import EarlierPhoto as EarlierPhoto
from .comparison import earlier_view as earlier_view
from .growth import Past as Past
from .growth import PointChange as PointChange
from .growth import changes_of as changes_of
from .growth import followed as followed
from .growth import visit_of as visit_of
