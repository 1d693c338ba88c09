"""What the date and time families decompose into. An engine lowers only the few functions in `ticks` and `text`."""
