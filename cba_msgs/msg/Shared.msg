# The features that a robot tells its teammates. Sent on change.
string robot
string boot_id
uint32 episode
string[] names
float64[] values
