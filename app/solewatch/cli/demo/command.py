"""The command that shows Solewatch with invented patients."""

import logging
import signal
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

commands = typer.Typer()


@commands.command()
def demo(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
    photos: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            file_okay=False,
            help="A folder of photos to use in place of drawings. They fill the visits in order "
            "of name, and are left for you to review.",
        ),
    ] = None,
) -> None:
    """Try a throwaway clinic of invented patients. It reads no settings, and keeps nothing."""
    typer.echo("Setting up a demo clinic.")
    from rich.progress import Progress

    from solewatch.cli.demo.cast import PHOTO_COUNT
    from solewatch.cli.demo.history import fill_clinic
    from solewatch.cli.demo.photos import drawn, from_folder
    from solewatch.cli.demo.settings import demo_settings
    from solewatch.core.logs import configure_logs
    from solewatch.operations.install import open_runtime
    from solewatch.server import listener as server
    from solewatch.worker.run import running

    pictures = from_folder(photos) if photos else drawn()
    configure_logs()
    logging.getLogger("solewatch").setLevel(logging.WARNING)  # or the logins would scroll away
    for number in signal.Signals:
        if number.name in ("SIGINT", "SIGTERM", "SIGHUP"):  # each must remove the folder
            signal.signal(number, signal.default_int_handler)

    with suppress(KeyboardInterrupt), ExitStack() as stack:
        folder = stack.enter_context(TemporaryDirectory(prefix="solewatch-demo-"))
        settings = demo_settings(Path(folder))
        listener = server.listen(settings, "127.0.0.1", port, None)
        with Progress() as progress:
            task = progress.add_task(f"Analysing {PHOTO_COUNT} photos", total=2 * PHOTO_COUNT)
            runtime = stack.enter_context(open_runtime(settings))
            stack.enter_context(running(runtime))
            passwords = fill_clinic(
                runtime, pictures, review=not photos, advance=lambda: progress.advance(task)
            )
        web_server = server.create_server(runtime, listener)
        _greet(listener.url, passwords)
        web_server.run([listener.socket])


def _greet(url: str, passwords: dict[str, str]) -> None:
    lines = [
        f"Solewatch is at {url}",
        f"  Web pages: {url}/app",
        f"  API docs:  {url}/docs",
        "",
        "  Username   Password",
        *(f"  {username:<10} {password}" for username, password in passwords.items()),
        "",
        "Everyone here is invented. Ctrl+C stops the demo and deletes all that is in it.",
    ]
    typer.echo("\n".join(lines))
