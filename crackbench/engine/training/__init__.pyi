from .checkpoint import CHECKPOINT as CHECKPOINT
from .finishing import finish as finish
from .training import Job as Job
from .training import Training as Training
from .vis_backends import open_charts as open_charts
