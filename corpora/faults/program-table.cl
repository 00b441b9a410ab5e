// A table in the program has fewer entries than the index has values.
constant int primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};

kernel void program_table(global const int *in, global int *out) {
    int i = get_global_id(0);
    int prime = primes[in[i] % 40]; // fault: out-of-bounds
    out[i] = prime;
}
