# The library against which the benchmark times the reading of XML. `./dev bench` makes it.
name: mwhist-mwxml
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - pip
  - pip:
      - mwxml==0.3.8
