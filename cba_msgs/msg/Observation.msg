# What a body senses. Repeated unchanged as the body's heartbeat.
builtin_interfaces/Time stamp
string boot_id        # changes whenever the body restarts
uint64 number         # grows with each new reading
string[] names        # empty while the body has no fresh reading
float64[] values
uint32 episode
uint64 epoch          # the newest control epoch that the body has heard
bool moving           # a primitive is running, or the robot has yet to come to a standstill
bool held             # the body refuses goals
bool resting          # parked at its goal; such steps do not count towards autonomy
string last_decision  # the newest goal that the body accepted or refused
bool steerable        # read while moving: a goal decided on it replaces the running one
string outcome        # of last_decision: done, blocked, failed, cancelled or refused; empty while it runs
string detail         # why, unless it is done
string hold           # why the body is held or has no reading, in words for people
Value[] others
string progress       # how far a running skill has got, in words for people
bool simulated        # the body has a clock of its own, which may run faster than the stamps
float64 simulated_time # seconds on that clock, by which the robot's memories are timed
string reset          # resetting, in_place or not_in_place while the session's episode.reset is due; the last has its reason in hold
