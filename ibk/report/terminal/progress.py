"""A progress bar for whatever work is running."""

from collections.abc import Callable
from typing import TextIO

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from ibk.report.terminal.colour import console_for
from ibk.runtime import progress


def show_progress(file: TextIO, finished: Callable[[float], bool]) -> None:
    """Draws until `finished`, which waits for up to the given seconds, says so. Leaves no trace."""
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
    )
    display = Progress(
        *columns,
        console=console_for(file),
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    with display:
        bar, current = display.add_task("Working", total=None), None
        while True:
            # A task of one step says nothing that the task inside it does not say better.
            task = next((task for task in list(progress.running) if task.total > 1), None)
            if task is not current:
                display.remove_task(bar)
                bar = display.add_task(task.title if task else "Working", total=task.total if task else None)
                current = task
            display.update(bar, completed=task.done if task else 0, refresh=True)
            if finished(0.1):
                return
