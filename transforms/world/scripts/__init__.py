"""The library of scripts: stories and single conversations, each written whole. See docs/scripts.md."""
