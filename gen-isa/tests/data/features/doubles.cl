// Devices: bmg
kernel void doubles(global double *a, global float *b, global long *c, double scale) {
    size_t i = get_global_id(0);
    a[i] = fma(sqrt(a[i]), 1 / scale, (double)b[i]) / fmax(a[i + 1], (double)c[i]) + sqrt(scale);
    b[i] = a[i + 2] < 0.1 ? floor(a[i + 3]) : c[i + 1];
    c[i] = a[i + 4];
}
