kernel void k(global long *p) {
  p[3] = mad_sat(p[0], p[1], p[2]);
}
