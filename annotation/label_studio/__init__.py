"""The two Label Studio back ends, a server and project files, and the local server."""
