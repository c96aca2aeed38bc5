"""Independent requests to a chat client, each as a workflow of one step."""

from types import SimpleNamespace

from venire.inference.workflow import Workflow, run_workflows


def stored_replies(chat, requests):
    """The cached reply to each request, or None."""
    return [Workflow.start(chat.reply(request)).result for request in requests]


def ask_all(chat, requests):
    """Send what is missing. A reply is None only if the run was stopped."""
    workflows = [Workflow.start(chat.reply(request)) for request in requests]
    stopped = run_workflows(workflows, [chat], "Asking the model")
    return SimpleNamespace(replies=[workflow.result for workflow in workflows], stopped=stopped)
