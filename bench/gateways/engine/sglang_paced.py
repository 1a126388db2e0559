"""sglang_paced.py MODEL_FOLDER [FLAG...]: SGLang as real-engines/ starts it, saying the benchmark's answers at its pace."""

import os
import sys

from sglang_serve import ENVIRONMENT, FLAGS

from script import Script


def run_scheduler(server_args, *args, **kwargs):
    """Runs in the scheduler's process, and replaces the forward pass and the sampler there."""
    import torch
    from sglang.srt.layers.logits_processor import LogitsProcessorOutput
    from sglang.srt.managers.scheduler import run_scheduler_process
    from sglang.srt.managers.tp_worker import GenerationBatchResult, TpModelWorker

    script = Script(server_args.model_path)

    def generate(worker, batch, *_, **__):
        for request in batch.reqs:
            if request.rid not in script.turns:
                script.begin(request.rid, request.origin_input_ids)
        tokens = torch.tensor(script.step([request.rid for request in batch.reqs]))
        return GenerationBatchResult(logits_output=LogitsProcessorOutput(next_token_logits=None), next_token_ids=tokens)

    TpModelWorker.forward_batch_generation = generate
    return run_scheduler_process(server_args, *args, **kwargs)


if __name__ == "__main__":
    os.environ.update(ENVIRONMENT)
    from sglang.srt.entrypoints.http_server import launch_server
    from sglang.srt.server_args import prepare_server_args

    server_args = prepare_server_args(["--model-path", sys.argv[1], *FLAGS, *sys.argv[2:]])
    launch_server(server_args, run_scheduler_process_func=run_scheduler)
