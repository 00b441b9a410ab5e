typedef struct { char c; int a[4]; } Record;

__attribute__((noinline)) int bump(Record copy) {
  copy.a[0] += 100;
  return copy.a[copy.c];
}

kernel void k(global int *p) {
  Record own = {1, {p[0], p[1]}};
  p[2] = bump(own);
  p[3] = own.a[0];
}
