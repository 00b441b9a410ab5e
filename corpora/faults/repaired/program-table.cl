// The repair of ../program-table.cl.
constant int primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};

kernel void program_table(global const int *in, global int *out) {
    int i = get_global_id(0);
    int prime = primes[in[i] % 8];
    out[i] = prime;
}
