// The repair of ../flag-never-set.cl.
kernel void flag_never_set(global int *flag) {
    atomic_xchg(flag, 1);
    while (atomic_or(flag, 0) == 0) {}
}
