# The Python example connector: its test needs python3, and its linters live in a venv of their own.
TEST_PACKAGES += python3
LINTERS += lint-python

PYTHON_LINT := $(TOOLS)/python-lint

lint-python: $(PYTHON_LINT)/installed
	$(PYTHON_LINT)/bin/ruff check --no-cache examples/python
	$(PYTHON_LINT)/bin/ruff format --no-cache --diff examples/python
	$(PYTHON_LINT)/bin/mypy --strict --cache-dir $(PYTHON_LINT)/cache examples/python

$(PYTHON_LINT)/installed: examples/python/requirements-lint.txt
	@scripts/deps.sh python3-venv
	python3 -m venv --clear $(PYTHON_LINT)
	$(PYTHON_LINT)/bin/pip install --quiet --disable-pip-version-check -r $<
	touch $@
