// Every group writes the same part of the output.
kernel void local_id_for_global(global const int *in, global int *out) {
    out[get_local_id(0)] = in[get_global_id(0)]; // fault: data-race
}
