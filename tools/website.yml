# Quarto's settings. website.py adds the sidebar's contents.
project:
  type: website
  render: ["**/*.md", "**/*.ipynb"]
website:
  title: saw_nb
  search: true
  page-navigation: true
  sidebar:
    style: docked
    collapse-level: 1
format:
  html:
    theme: cosmo
    css: website.css
    toc: true
    from: markdown+lists_without_preceding_blankline+gfm_auto_identifiers-citations-implicit_figures
    html-math-method: mathml # needs no script from another host
    code-overflow: wrap
    grid:
      body-width: 900px
