#!/bin/sh
# Stands in for Node, and runs it in a network namespace that has nothing but loopback.
exec unshare --map-root-user --net sh -c 'ip link set lo up && exec "$GANGWAY_NODE" "$@"' sh "$@"
