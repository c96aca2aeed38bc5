"""Lets Inspect's command line find the task, as `venire/judge`."""

from typing import Any

from inspect_ai import Task, task

from venire.api.judge import inspect_task


def judge(target: str, **options: Any) -> Task:
    found: Task = inspect_task(target, **options)
    return found


task(judge)
