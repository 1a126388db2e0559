"""vllm_serve.py, with a renderer that takes the model for Inkling 2, whose own layers need GPU kernels to import."""

import os
import runpy
from unittest.mock import patch

from vllm_serve import ENVIRONMENT

os.environ.update(ENVIRONMENT)

from vllm.renderers.inkling import InklingRenderer

construct = InklingRenderer.__init__


def construct_as_inkling2(renderer, config, tokenizer):
    with patch.object(config.model_config.hf_config, "model_type", "inkling2"):
        construct(renderer, config, tokenizer)


InklingRenderer.__init__ = construct_as_inkling2
runpy.run_module("vllm_serve", run_name="__main__")
