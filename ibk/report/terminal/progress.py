"""Progress bars for whatever work is running."""

import time
from collections.abc import Callable
from typing import TextIO

from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn, TimeRemainingColumn

from ibk.report.terminal.colour import console_for
from ibk.runtime import progress

_SLOW = 0.7  # seconds; quicker inner tasks would only flicker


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
        bars: dict[progress.Progress, TaskID] = {}
        waiting = display.add_task("Working", total=None)
        while True:
            shown = _worth_showing()
            for task in set(bars) - set(shown):
                display.remove_task(bars.pop(task))
            for task in shown:
                if task not in bars:
                    bars[task] = display.add_task(task.title, total=task.total)
                display.update(bars[task], completed=task.done)
            display.update(waiting, visible=not shown, refresh=True)
            if finished(0.1):
                return


def _worth_showing() -> list[progress.Progress]:
    """The outermost task, and the oldest inside it if that is slow, so that some bar always moves."""
    # A task of one step says nothing that the task inside it does not say better.
    tasks = [task for task in list(progress.running) if task.total > 1]
    return tasks[:1] + [task for task in tasks[1:2] if time.monotonic() - task.started > _SLOW]
