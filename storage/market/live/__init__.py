"""Live market data, through akshare in a child process."""
