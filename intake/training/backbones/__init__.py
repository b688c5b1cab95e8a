"""The networks that a text branch can be, each with its tokenizer and its schedule."""
