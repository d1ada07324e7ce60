"""Runs the C programs that are built beside the weir command."""

from support.process import BINARY, Process, Weir


def start_program(weir: Weir, name: str, *arguments: str, **settings: object) -> Process:
    """`name` is "examples/NAME" or "programs/NAME". The settings become environment variables."""
    program = BINARY.parent / name
    assert program.exists(), f"{program} is not built"
    environment = {key: str(value) for key, value in settings.items()}
    return weir.spawn(*arguments, env=environment, executable=program)
