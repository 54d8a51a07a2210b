# A learner's heartbeat.
string robot
string boot_id
string activity   # starting, acting, asking, learning, stopping, held or no_body; as Observation's reset between episodes; succeeded or failed once its episode has ended
uint64 revision
string request_id # the open request, if any
string hold       # what keeps the robot from moving, in words for people
string progress   # how far its running skill has got, in words for people
uint32 episode    # that its body is in
