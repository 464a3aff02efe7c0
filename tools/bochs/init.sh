#!/busybox sh
# shellcheck shell=dash
# The guest's first process. It runs /command, whose output goes to the first serial port, and sends
# the exit status and the files that changed under /shared's folders through the second.

/busybox mkdir -p /bin /sbin /usr/bin /usr/sbin /dev /proc /tmp
/busybox --install -s
export PATH=/bin:/sbin:/usr/bin:/usr/sbin
# Under Bochs, lazy binding crashes once a program has used wide registers.
export LD_BIND_NOW=1
mount -t devtmpfs dev /dev
mount -t proc proc /proc
echo 1 >/proc/sys/vm/overcommit_memory # Tests map more than they touch.
stty -F /dev/ttyS0 -onlcr
stty -F /dev/ttyS1 115200 raw

touch -d "@$(($(date +%s) - 1))" /started
sh /command </dev/null 2>&1 | cat

{
  xargs -0 -r -I @ find @ -type f -newer started -exec tar -c {} + <shared
  tar -c status
} >/dev/ttyS1
stty -F /dev/ttyS0 -onlcr # Waits until all is sent.
echo 0 >/proc/sys/kernel/printk
poweroff -f
