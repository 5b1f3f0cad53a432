from .dataset import Data as Data
from .dataset import Dataset as Dataset
from .dataset import Sample as Sample
from .dataset import pixels as pixels
from .fetch import FetchedSet as FetchedSet
from .load import load_data as load_data
from .load import load_set as load_set
from .prediction_sets import pair_predictions as pair_predictions
