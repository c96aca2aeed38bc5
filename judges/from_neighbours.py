"""Reuses the replies that were paid for on the same study's spec or on another release."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from venire._util.errors import CheckError, InputError
from venire._util.text import pluralize
from venire.inference.chat_client import ChatClient
from venire.inference.workflow import Workflow
from venire.workspace.call_ledger import CallLedger
from venire.workspace.store import Workspace, open_untouched


def resume_from_neighbours(
    roots: Sequence[Path], workflows: Sequence[Workflow[Any]], chat: ChatClient
) -> list[str]:
    """Copy the replies that the workflows wait for from these workspaces. Returns notes."""
    notes = []
    # The others are free, and a key does not say which weights or function a workspace used.
    for root in roots if chat.model.remote else ():
        if not any(workflow.waiting for workflow in workflows):
            break
        try:
            with open_untouched(root) as other:
                count = _copy_replies(other, workflows, chat)
        except (CheckError, InputError) as error:
            notes.append(f"The replies in {root} cannot be reused. {error.what}")
        else:
            if count:
                notes.append(f"{pluralize(count, 'cached reply', 'cached replies')} from {root}.")
    return notes


def _copy_replies(other: Workspace, workflows: Sequence[Workflow[Any]], chat: ChatClient) -> int:
    replies, count = CallLedger(other, None).reply_files(), 0
    while True:  # an unreadable reply leads to a further attempt
        keys = {call.key for one in workflows for call in one.waiting} & replies.keys()
        if not (found := {key: replies[key] for key in keys if other.holds(replies[key])}):
            return count
        chat.ledger.adopt(found, other)
        count += len(found)
        for workflow in workflows:
            workflow.replay_cached()
