"""One module for each kind of server. A framework is imported only when its adapter is used."""
