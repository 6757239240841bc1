"""The three protocols that agents speak, from the server's side."""
