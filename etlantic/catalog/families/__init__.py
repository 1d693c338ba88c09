"""One module of catalogue entries per family. Importing a module defines its entries."""
