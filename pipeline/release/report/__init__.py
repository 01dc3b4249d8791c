"""A release as a static site. Python gathers each page's data, and the scripts in `assets/` draw it."""
