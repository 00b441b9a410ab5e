// The repair of ../unguarded-total.cl.
kernel void unguarded_total(global int *lock, global volatile int *total) {
    while (atomic_cmpxchg(lock, 0, 1) != 0) {}
    *total += get_group_id(0);
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_xchg(lock, 0);
}
