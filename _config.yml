title: Cross-lingual text quantification
author: the cltq developers
copyright: "2026"
only_build_toc_files: true
exclude_patterns: [".*", _build, tests, "**/*.py", "**/.ipynb_checkpoints"]

execute:
  # The quick start runs on every build. The other chapters show their stored outputs.
  execute_notebooks: force
  exclude_patterns: ["0[2-9]-*", "1[0-9]-*"]
  timeout: 300

html:
  favicon: book/_static/icon.svg
  use_multitoc_numbering: true

sphinx:
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
    - sphinx-mathjax-offline
  local_extensions:
    site_extension: book
  config:
    autodoc_default_options:
      # scikit-learn adds these to every estimator.
      exclude-members: set_fit_request, set_predict_request, set_score_request, set_transform_request
    html_context: {default_mode: auto}
    html_css_files: [book.css]
    html_js_files: [book.js]
    html_static_path: [book/_static]
    autodoc_member_order: bysource
    autodoc_typehints: none
    default_role: code
    myst_heading_anchors: 3
    napoleon_custom_sections: [[Attributes, params_style]]
    napoleon_use_rtype: false
    nb_render_markdown_format: myst
    nb_execution_raise_on_error: true
    nb_execution_show_tb: true
