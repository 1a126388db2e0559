# Sourced by the checks that compare with Python's own libraries. Sets $PYTHON.
venv=.cache/transformers-venv
if [ ! -e "$venv/ready" ]; then
  python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check transformers==5.17.0 jinja2==3.1.6 openai-harmony==0.0.8
  touch "$venv/ready"
fi
export PYTHON="$PWD/$venv/bin/python" TRANSFORMERS_VERBOSITY=error
