site_name: lpcli
site_dir: build/site
use_directory_urls: false  # so that the site also opens from a folder
theme:
  name: readthedocs
  highlightjs: false

exclude_docs: |
  *.py
  __pycache__/

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            heading_level: 2
            show_root_heading: true
            show_source: false
            docstring_options:
              warnings: false  # an argument that explains itself has no line of its own

nav:
  - Start: index.md
  - Guides:
      - reproducing.md
      - extending.md
      - walkthrough.md
      - direction.md
      - time.md
      - typed.md
  - Data and tasks:
      - datasets.md
      - files.md
      - protocols.md
      - ranking.md
  - Models:
      - models.md
      - stack.md
  - Experiments:
      - suites.md
      - tuning.md
      - execution.md
      - runs.md
      - tracking.md
  - Output:
      - reports.md
      - prediction.md
  - Measurements:
      - results.md
      - reference.md
      - performance.md
  - Looking up:
      - glossary.md
      - commands.md
      - python.md
      - api.md
  - Contributing:
      - architecture.md
