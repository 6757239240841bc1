"""Arms and their attachments, and the set-up that each arm resolves into."""
