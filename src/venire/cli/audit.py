"""Commands on judges."""

from venire.cli.output import new_app

app = new_app()
