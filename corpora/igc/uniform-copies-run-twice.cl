kernel void k(global int *o, global int *p, global int *q, int u, int w) {
  int g = get_global_id(0), x = u * w + 7;
  int a = x, b = 0;
  if (u > 3) {
    if (o[g] & 1) p[g] = g; else atomic_inc(q);
    a = 13; b = x;
  }
  o[g] = a; o[g + 64] = b;
}
