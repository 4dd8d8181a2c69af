"""What an operator can do. The command line, the pages and MCP all call these."""
