"""Tables become charts, which are plain data; `drawing` alone knows matplotlib."""
