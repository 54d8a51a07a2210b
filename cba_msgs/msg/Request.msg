# A robot's call for a demonstration. An empty id means that none is open.
string id
string robot
string policy
float64[] state   # in the order of the task's features
string suggestion # empty before any demonstration
string rival      # the second-best action
float64 confidence
string reason     # untaught, unfamiliar, torn, teleoperation, blocked or failed
uint64 revision
uint32 episode
string detail      # why a blocked or failed robot asks, in words for people
string decision_id # the step that was blocked or failed
Value[] others
