"""One module for each kind of server. Each is imported, with its framework, only when it is used."""
