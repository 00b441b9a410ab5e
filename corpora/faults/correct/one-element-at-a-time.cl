// Vectors are written in part, and only what was written is used.
kernel void one_element_at_a_time(global int4 *out, global const int *in) {
    local int4 tile[20];
    int l = get_local_id(0);
    int4 v;
    v.x = in[l];
    v.z = in[l + 1];
    tile[l] = v + 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[l].y = tile[19 - l].x;
    out[l].zw = tile[l].xz;
}
