# Open requests in arbitration order.
QueueItem[] items
string order
