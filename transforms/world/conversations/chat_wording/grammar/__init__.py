"""What the built-in writer can say in a chat. All of it is model-written."""
