# One step of a simulator's clock.
string boot_id
uint64 number
float64 time
uint32 episode
uint64 epoch
string[] robots
uint64[] observations  # the observation number of each robot at this tick
bool over              # the episode has ended
float64 success
string measures        # JSON figures of the ended episode
float64[] runs         # each robot's success, if they work apart
string why             # the episode fell short, in words for people
