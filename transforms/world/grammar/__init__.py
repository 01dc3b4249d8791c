"""The grammar of posts, comments, direct messages and calendar titles. All of it is model-written."""
