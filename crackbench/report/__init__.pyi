from .advice_text import closing_text as closing_text
from .text import columns as columns
from .text import terms_lines as terms_lines
