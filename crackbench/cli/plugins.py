"""``crackbench plugins``."""

import click

from crackbench.cli import options


@click.command("plugins")
@options.as_json
def command(as_json: bool) -> None:
    """List the models, datasets, augmentations, metrics and rules, with their packages."""
    from crackbench.api.plugins import list_plugins
    from crackbench.io.terminal import columns

    found = list_plugins()
    if as_json:
        options.print_json(found)
        return
    table = []
    for kind in ("models", "datasets", "augmentations", "metrics", "rules"):
        table += [["", "", ""], [kind.capitalize(), "From", ""]]
        table += [[f"  {e['name']}", e["package"], e["description"]] for e in found[kind]]
    click.echo("\n".join(columns(table[1:], "<<<")))
