root: README
subtrees:
  - caption: Manual
    entries:
      - file: docs/untile
      - file: docs/porting
      - file: docs/tf
      - file: docs/keras
      - file: docs/shapes
      - file: docs/dtypes
      - file: docs/differences
      - file: docs/strings
      - file: docs/devices
      - file: docs/registry
      - file: docs/performance
      - file: CHANGELOG
  - caption: Notebooks
    entries:
      - glob: notebooks/*
  - caption: Reference
    entries:
      - file: docs/ops
      - file: docs/reference/tfops
      - file: docs/reference/math
      - file: docs/reference/nn
      - file: docs/reference/image
      - file: docs/reference/linalg
      - file: docs/reference/random
      - file: docs/reference/signal
      - file: docs/reference/bitwise
      - file: docs/reference/dtypes
      - file: docs/reference/tf
      - file: docs/reference/testing
      - file: docs/reference/typing
  - caption: For contributors
    entries:
      - file: docs/architecture
      - file: docs/contributing
