site_name: crackbench
site_description: Train and rank crack segmentation models, and measure cracks in photos

theme:
  name: material
  font: false  # the theme would fetch its fonts from Google
  features: [content.code.copy, navigation.sections, navigation.top]

nav:
  - Home: index.md
  - For researchers:
      - The benchmark: benchmark.md
      - The benchmark's protocol: protocol.md
      - Data: data.md
      - Training: training.md
      - The zoo: zoo.md
      - Configs: configs.md
      - Scoring predictions: score.md
      - Scoring any model: evaluate.md
      - The leaderboard: leaderboard.md
      - Comparing models: compare.md
      - Feedback: feedback.md
      - Using a run: runs.md
      - Python and notebooks: python.md
      - Hardware: machines.md
  - For plugin authors:
      - Plugins: plugins.md
  - For engineers:
      - Measuring cracks: inspection.md
      - Widths and photographing: widths.md
      - Cracks and quantities: cracks.md
      - Maps: maps.md
      - Change since the last visit: changes.md
      - The report and the drawings: report.md
      - Correcting a survey: review.md
      - The shipped models: models.md
  - Results:
      - The benchmark: results/benchmark.md
      - The zoo: results/zoo.md
      - The shipped models: results/models.md
      - Widths: results/widths.md
      - What each rule is worth: results/rules.md
      - Repeatability: results/cracks.md
      - Orthophotos: results/orthophotos.md
      - Maps and change: results/change.md
      - The review page: results/review.md
      - Metrics: results/metrics.md
      - The leaderboard's test: results/leaderboard.md
      - Feedback: results/feedback.md
      - Speed: results/performance.md
      - The paper's claims: results/paper.md
  - Reference:
      - Commands: reference/commands.md
      - Functions: reference/functions.md
      - Classes: reference/classes.md
      - Metrics: reference/metrics.md
      - Data formats: reference/data.md
      - Public and generated datasets: reference/datasets.md
      - Predictions and scores: reference/predictions.md
      - Config settings and parts: reference/configs.md
      - Augmentations: reference/augmentations.md
      - The format of runs: reference/runs.md
      - The inventory: reference/inventory.md
      - The leaderboard's JSON: reference/leaderboard.md
      - Plugin interface: reference/plugins.md
      - The source paper: reference/paper.md

validation:
  nav:
    omitted_files: warn
  links:
    anchors: warn

hooks: [scripts/site_hooks.py]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            extensions: [scripts/site_hooks.py:Docstrings]
            filters: ["!^_", "!^layout$"]
            heading_level: 2
            inherited_members: [to_dataframe, to_latex, to_markdown]
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
            signature_crossrefs: true

markdown_extensions:
  - attr_list
  - mkdocs-click
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      # The same anchors as a git host makes, so that links work in both.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}
