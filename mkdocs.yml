site_name: crumbsplit
site_description: Cut Markdown into chunks for retrieval.
site_dir: build/site
exclude_docs: /tools/
use_directory_urls: false # so that the site also opens from a folder

theme:
  name: material
  font: false # or pages would fetch fonts from Google
  features: [content.code.copy, navigation.sections, navigation.footer]

nav:
  - Start:
      - Choose how to split: index.md
      - From a folder to a cited answer: guide.md
  - How to:
      - Choose sizes: sizes.md
      - Use the retrieval preset: preset.md
      - Use LangChain or LlamaIndex: adapters.md
      - Sync a vector store: sync.md
      - Search and read: search.md
      - Turn hits into passages: passages.md
      - Cite sources: citations.md
      - Drop repeats: dedup.md
      - Split whole corpora: scale.md
  - Reference:
      - Chunker and its results: options.md
      - The rest of the API: api.md
      - The command: command.md
      - Sync and stores: sync-reference.md
      - Input: input.md
      - How it works: how-it-works.md
      - Retrieval: retrieval.md
      - Performance: performance.md
      - Architecture: architecture.md

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            extensions: [dataclasses, docs/tools/docstrings.py]
            docstring_options:
              warn_missing_types: false
              warn_unknown_params: false # most keywords come through **options
            docstring_section_style: list
            filters: ["!^_", "!^(algorithm_version|global_tokenizer)$"]
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
