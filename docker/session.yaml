# The session that compose.yaml runs. Every service reads this one file.
domain: beacon
robots: 3
policy: common
# The containers' own network. DDS is not published to the host.
network: subnet
# Off loopback the console needs a token. The teacher service prints the address with it.
console: {host: 0.0.0.0, port: 8642}
