"""The MCP servers of a list such as .mcp.json. They keep no state, unlike a memory that is one."""
