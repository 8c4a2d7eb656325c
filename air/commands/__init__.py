"""One module for each command of ``air``. `air.cli` parses the arguments."""
