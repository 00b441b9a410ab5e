kernel void k(global ulong *p) {
  size_t g = get_global_id(0);
  switch (p[g] & 0x100000001ul) {
  case 0x100000000ul: p[g] = 3; break;
  case 1: p[g] = 4;
  }
}
