from .server import ReviewServer as ReviewServer
from .session import Session as Session
