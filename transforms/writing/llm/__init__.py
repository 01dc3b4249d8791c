"""What the phrasebook and bespoke writers ask of a language model, and how its answers are vetted."""
