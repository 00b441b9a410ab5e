// Every work-item increments one counter.
kernel void plain_counter(global int *count) {
    *count += 1; // fault: data-race
}
