# shellcheck shell=sh
# Runs in the arm64 guest: Debian's Python, which is unpacked in /host/python. The session goes to /host/python-session.
set -e
libraries=/host/python/lib/aarch64-linux-gnu
ln -s $libraries/ld-linux-aarch64.so.1 /lib
LD_LIBRARY_PATH=$libraries operf -d /tmp/python -g --buffer-size=240 -e cpu-clock:4000000 \
    python/usr/bin/python3.11 -B -S /host/shop.py serve,threads 1
cp -r /tmp/python python-session
