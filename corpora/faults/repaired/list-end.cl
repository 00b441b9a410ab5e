// The repair of ../list-end.cl.
typedef struct Node { global struct Node *next; long value; } Node;

kernel void list_end(global Node *nodes, global long *out) {
    global Node *next = nodes[get_global_id(0)].next;
    long value = next ? next->value : -1;
    out[get_global_id(0)] = value;
}
