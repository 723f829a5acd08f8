"""`ibk completion`."""

import click
from click.shell_completion import get_completion_class

from ibk.cli.command import command


@command('eval "$(ibk completion bash)"', "ibk completion fish | source")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that makes Tab complete commands, options and data."""
    script = get_completion_class(shell)
    assert script is not None
    click.echo(script(click.get_current_context().find_root().command, {}, "ibk", "_IBK_COMPLETE").source())
