# Installs xgrammar, and the light parts of vLLM and SGLang, under .cache/. To be sourced.
[ -x .cache/uv/bin/uv ] || { python3 -m venv .cache/uv && .cache/uv/bin/pip install --quiet uv; }
install() {
  .cache/uv/bin/uv venv --quiet --allow-existing ".cache/$1"
  .cache/uv/bin/uv pip install --quiet --python ".cache/$1" "${@:2}"
}
# xgrammar's matcher needs none of its heavy dependencies. 0.1.34 is the oldest that we send tags to.
install_xgrammar() {
  install "$1" apache-tvm-ffi==0.1.16 numpy pydantic
  install "$1" --no-deps "xgrammar==$2"
}
install_xgrammar xgrammar 0.2.8
install_xgrammar xgrammar-0.1.34 0.1.34
# The benchmark's pins, less the gigabytes of GPU libraries, which no request model uses.
for engine in vllm sglang; do
  grep -Ev '^(torch|triton|transformers|nvidia-.*|cuda-.*)==' "bench/peers/python/$engine.txt" |
    install "$engine-requests" --no-deps --requirement -
done
