import json
from threading import Barrier

from venire.inference.chat_client import ChatClient
from venire.inference.workflow import Workflow, run_workflows
from venire.providers.chat import ChatRequest, user
from venire.specs.chat import ChatModel
from venire.workspace.store import open_workspace


class ThreeWorkers:
    """A cluster that answers only three calls at once. Like Ray's, its size is unknown at first."""

    concurrency = 1

    def load(self, model):
        self.concurrency, self.together = 3, Barrier(3, timeout=30)
        return self

    def send(self, task):
        self.together.wait()
        return json.dumps({"text": "Yes", "cut_off": False, "tokens": [1, 1]}).encode()

    def close(self):
        pass


def test_a_chat_model_keeps_every_worker_of_a_cluster_busy(tmp_path):
    (tmp_path / "weights").mkdir()
    model = ChatModel(model="transformers/weights")
    with (
        open_workspace(tmp_path / "workspace") as workspace,
        ChatClient(model, workspace, tmp_path, ThreeWorkers()) as chat,
    ):
        workflows = [Workflow.start(chat.reply(ChatRequest((user(text),)))) for text in "abc"]
        assert run_workflows(workflows, [chat], "Asking") is None
    assert [workflow.result.text for workflow in workflows] == ["Yes"] * 3
