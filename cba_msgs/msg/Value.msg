# A value of a state that is more than a number, and takes the place of the number at its index.
uint16 index
string json   # a picture is its data URI; {"unrecorded": NUMBER} is of a feature that the task gained later
