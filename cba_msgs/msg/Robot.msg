# One robot as the teacher node sees it.
string name
string policy
bool online
string activity   # as in Status, or offline
string phase      # teleoperation, confident or autonomous
float64 autonomy  # the setting: 0 asks readily, 1 hardly ever
float64 accuracy  # windowed prediction accuracy, NaN before the first answer
uint64 steps
uint64 autonomous_steps
uint64 inputs
uint64 revision
float64[] state   # at its newest request or decision
string action     # its newest action
string hold       # what keeps it from moving, in words for people; empty if nothing does
Value[] others
string progress   # how far its running skill has got, in words for people
