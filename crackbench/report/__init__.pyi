from .advice_text import closing_text as closing_text
