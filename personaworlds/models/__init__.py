"""Access to models: a cached, budgeted client for language models, and the download of the embedder."""
