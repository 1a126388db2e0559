"""Stands in for the GPU libraries that xgrammar and the engines import. They weigh gigabytes, and no check calls them."""

import sys
from importlib.machinery import ModuleSpec
from unittest.mock import MagicMock

import tvm_ffi  # noqa: F401  It must load first, or it would build an extension for torch.

# The last three are the parts of vLLM that compute with torch as they load.
REPLACED = ("torch.", "triton.", "transformers.", "vllm.utils.torch_utils.", "vllm.config.", "vllm.model_executor.")


class StandIn:
    def find_spec(self, name, path=None, target=None):
        if f"{name}.".startswith(REPLACED):
            return ModuleSpec(name, self, is_package=True)
        return None

    def create_module(self, spec):
        return MagicMock(__name__=spec.name, __path__=[], __version__="2.14.0")

    def exec_module(self, module):
        pass


sys.meta_path.insert(0, StandIn())
