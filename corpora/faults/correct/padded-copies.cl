// Padding and the fourth element of a float3 travel with whole structs.
typedef struct { char a; long b; short c; float3 d; uchar3 e; } Item;

kernel void padded_copies(global Item *out, global float3 *points, global const int *in) {
    local Item shared[10];
    Item own[3];
    int l = get_local_id(0);
    for (int k = 0; k < 3; k++) {
        own[k].a = k;
        own[k].b = l;
        own[k].c = in[k];
        own[k].d.x = own[k].d.y = own[k].d.z = l;
        own[k].e = (uchar3)(k);
    }
    shared[l] = own[in[l] % 3];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[l] = shared[9 - l];
    points[l] = shared[l].d;
}
