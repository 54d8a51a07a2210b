# The picture behind a value. The value itself is only a number made from these bytes.
uint16 index  # of the value in the state
uint8[] jpeg
