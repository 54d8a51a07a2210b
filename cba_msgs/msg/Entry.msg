# One line of the session's append-only log.
uint64 revision
string input_id
string kind        # demonstration, correction, undo, relabel or setting
string policy
string robot
string ref         # the request or decision that was labelled
float64[] state
string action
string predicted   # what the policy would have done before it learned this
uint64 uncorrected # autonomous steps that the teacher let pass since the previous input
string key         # settings only
string value
float64 time       # seconds on the session clock
float64 step_seconds # how long this robot's recent steps took, or 0 if it has finished none
string teacher     # who gave it; empty if nobody was named
Value[] others
