from .finding import Finding as Finding
from .inventory import Inventory as Inventory
from .photo_survey import PhotoSurvey as PhotoSurvey
from .planning import Plan as Plan
from .surveyor import Job as Job
from .surveyor import Surveyor as Surveyor
