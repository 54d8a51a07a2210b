# One step that a robot took.
string id
string robot
string policy
float64[] state
string action
float64 confidence
uint64 revision
string chooser    # robot or teacher
string request_id # the request whose answer this step carries out
uint32 episode
bool resting
Value[] others
