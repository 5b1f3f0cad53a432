from .finding import Finding as Finding
from .inventory import Inventory as Inventory
from .inventory import PhotoSurvey as PhotoSurvey
from .surveyor import Surveyor as Surveyor
