// The walk follows the null pointer that ends the list.
typedef struct Node { global struct Node *next; long value; } Node;

kernel void list_end(global Node *nodes, global long *out) {
    global Node *next = nodes[get_global_id(0)].next;
    long value = next->value; // fault: null-pointer
    out[get_global_id(0)] = value;
}
