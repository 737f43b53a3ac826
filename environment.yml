# From this folder: micromamba create -f environment.yml   (or conda env create)
name: clements
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.15
  - blake3>=1.0,<2
  - configurable-http-proxy
  - jupyterhub>=5.4,<7
  - matplotlib-base>=3.9,<4
  - nbgrader>=0.9.5,<=0.9.6
  - numpy>=2.0,<3
  - pytest
  - python-isal>=1.7,<2
  - pip
  - pip:
      - .
