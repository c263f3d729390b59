#!/bin/sh
# A stand-in runtime, which serves /version. An image with no model of its own loads $modelVersion as it starts.
/busybox sed "s/\"modelVersion\": \"\"/\"modelVersion\": \"${modelVersion:-}\"/" /www/version >/dev/shm/version
/busybox httpd -f -p 8080 -h /dev/shm &
# Like a real server that drains, it answers for 2 s after SIGTERM.
trap '/busybox sleep 2; exit 0' TERM
wait
