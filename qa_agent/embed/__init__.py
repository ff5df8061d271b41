"""Node vectors and link prediction. `embedder.Embedder` is the way in; asking a question never imports this."""
