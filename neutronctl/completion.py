"""`neutronctl completion`."""

import click


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print the completion script for a shell.

    \b
    bash, in ~/.bashrc:                    eval "$(neutronctl completion bash)"
    zsh, in ~/.zshrc after compinit:       eval "$(neutronctl completion zsh)"
    fish, in ~/.config/fish/config.fish:   neutronctl completion fish | source
    """
    from click.shell_completion import BashComplete, FishComplete, ZshComplete

    completion = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}[shell]
    click.echo(completion(context.find_root().command, {}, "neutronctl", "_NEUTRONCTL_COMPLETE").source())
