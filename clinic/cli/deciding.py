from clinic.cli.commands import Commands


def declare(commands: Commands) -> None:
    pass
