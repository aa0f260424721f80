"""Networks: an encoder, a memory and a head."""
