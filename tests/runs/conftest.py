from mailserver import server, start_server
from studies import desk, production, split_production

__all__ = ["desk", "production", "server", "split_production", "start_server"]
