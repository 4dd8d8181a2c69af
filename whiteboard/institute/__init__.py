"""What outlives a session: memory versions, mail, calls and tickets, and the writers that store them."""
