"""Tables, and the queries that read and change them."""
