// The total is updated after the lock has been given back.
kernel void unguarded_total(global int *lock, global volatile int *total) {
    while (atomic_cmpxchg(lock, 0, 1) != 0) {}
    atomic_xchg(lock, 0);
    *total += get_group_id(0); // fault: data-race
}
