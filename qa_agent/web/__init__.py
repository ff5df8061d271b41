"""`qa-agent serve`: the page, and MCP over HTTP. It needs the `web` extra."""
