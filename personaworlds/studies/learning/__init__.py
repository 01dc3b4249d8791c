"""The learning study: trains a memory policy by plain GRPO and with rubrics, and compares them."""
