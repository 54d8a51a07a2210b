# Whether robots may move. Every change raises the epoch.
string session
uint64 epoch
bool stopped
bool paused
bool repositioning  # real robots wait to be put back for the next episode
uint64 releases     # a body's own stop clears only when this grows
uint32 episode
bool resetting      # they are put back by the session's episode.reset, and not by a person
string reset_failure # why a person has to do it after all
