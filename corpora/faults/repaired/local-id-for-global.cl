// The repair of ../local-id-for-global.cl.
kernel void local_id_for_global(global const int *in, global int *out) {
    out[get_global_id(0)] = in[get_global_id(0)];
}
