"""The scripted worker of real-engines/, which here says the benchmark's answers, at its pace."""

import vllm_worker
from vllm.v1.outputs import ModelRunnerOutput

from script import Script


class Worker(vllm_worker.Worker):
    def init_device(self):
        self.script = Script(self.model_config.model)
        self.turns = {}

    def begin(self, request):
        self.script.begin(request.req_id, request.prompt_token_ids)

    def sample_tokens(self, grammars):
        keys = list(self.counts)
        return ModelRunnerOutput(req_ids=keys, sampled_token_ids=[[token] for token in self.script.step(keys)])
