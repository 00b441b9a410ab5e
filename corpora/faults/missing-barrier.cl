// The tile is read before all of it is written.
kernel void missing_barrier(global int *data) {
    local int tile[64];
    int i = get_global_id(0), l = get_local_id(0);
    tile[l] = data[i]; // other
    data[i] = tile[63 - l]; // fault: data-race
}
