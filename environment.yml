# What the tests and the linters need. ./dev adds the compiler and the libraries, from
# recipe/variants.yaml.
name: mwhist
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Tests
  - gtest=1.18
  - pytest=9
  - pytest-xdist=3
  - pyarrow=25
  - pandas=3
  - pyiceberg=0.11
  - sqlalchemy=2
  - fastavro=1.12
  - matplotlib-base=3
  - python-confluent-kafka=2
  - polars=1
  - python-build=1
  - nbclient=0.11
  - ipykernel=7
  # Lint and fuzzing
  - clang=22
  - clangxx=22
  - clang-tools=22
  - compiler-rt=22
  - ruff=0.16
  - mypy=1.20
  - shellcheck=0.11
