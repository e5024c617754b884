name: mwhist-rattler
channels:
  - conda-forge
  - nodefaults
dependencies:
  - rattler-build=0.63
