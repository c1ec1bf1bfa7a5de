"""Mail: who gets which report, the message itself, and the conversation with the server."""
