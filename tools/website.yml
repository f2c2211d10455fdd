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
    theme: [cosmo, website.scss]
    toc: true
    from: markdown+lists_without_preceding_blankline+gfm_auto_identifiers-citations-implicit_figures
    html-math-method: mathml # needs no script from another host
    code-overflow: wrap
    tbl-colwidths: false # a column is as wide as its contents need
    grid:
      sidebar-width: 300px
      body-width: 900px
      margin-width: 190px
