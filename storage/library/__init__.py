"""Documents, announcements and past research, and search over them."""
