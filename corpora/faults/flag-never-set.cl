// The kernel waits for a flag that nothing sets.
kernel void flag_never_set(global int *flag) {
    while (atomic_or(flag, 0) == 0) {} // fault: endless-loop
}
