"""A study on Label Studio: the server, the form, and the traffic with it."""
