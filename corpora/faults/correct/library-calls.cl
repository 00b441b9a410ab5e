// Built-in functions that branch, look in tables and copy through local memory.
kernel void library_calls(global const float *in, global float *out) {
    local float tile[20];
    event_t copied = async_work_group_copy(tile, in + 20 * get_group_id(0), 20, 0);
    wait_group_events(1, &copied);
    float x = tile[19 - get_local_id(0)], cosine, whole;
    int exponent;
    float y = sincos(x * 1e9f, &cosine) + frexp(x, &exponent) + modf(x, &whole) + pow(x, 0.3f) + tgamma(x / 9);
    out[get_global_id(0)] = y + cosine + exponent + whole + (float)log((double)x + 1);
    if (x == 3) printf("%f %v2hhd %s\n", y, (char2)(exponent), "done");
}
