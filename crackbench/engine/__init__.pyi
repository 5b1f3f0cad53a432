from .building import check_can_rebuild as check_can_rebuild
from .building import rebuild_model as rebuild_model
from .config_files import CONFIGS_READ as CONFIGS_READ
from .config_files import read_config as read_config
from .predictor import Predictor as Predictor
