site_name: collapsetheory
strict: true
theme:
  name: material
  font: false
validation:
  anchors: warn
  omitted_files: warn
nav:
  - index.md
  - Theory:
      - model.md
      - proofs.md
      - cross-entropy.md
      - lower-bound.md
      - cross-entropy-bound.md
      - phase-map.md
      - variants.md
      - residual.md
      - atlas.md
      - certificates.md
  - Training:
      - training.md
      - devices.md
      - sweeps.md
      - multiview.md
  - Real networks:
      - measure.md
      - measure-models.md
      - measure-positions.md
      - measure-files.md
      - heads.md
      - which-measure.md
      - networks.md
      - noise-injection.md
      - angular-kd.md
  - figures.md
  - paper.md
  - paper-checks.md
  - references.md
  - speed.md
  - api.md
  - contributing.md
markdown_extensions:
  - pymdownx.arithmatex:
      generic: true
  - pymdownx.highlight
  - pymdownx.superfences
extra_javascript:
  - https://cdn.jsdelivr.net/npm/mathjax@3/es5/tex-mml-chtml.js
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            show_source: false
            show_root_heading: true
            docstring_options:
              warn_unknown_params: false
