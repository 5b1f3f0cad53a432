from .advice_text import closing_text as closing_text
from .tracked import tracked_results as tracked_results
