// Every work-item stores its own value in one place.
kernel void last_writer(global const int *in, global int *out) {
    out[0] = in[get_global_id(0)]; // fault: data-race
}
