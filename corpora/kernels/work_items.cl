// Every query about the launch.
#include "common.h"

KERNEL
{
    BEGIN;
    for (uint axis = 0; axis < get_work_dim(); axis++) {
        ADD(get_global_id(axis)); ADD(get_local_id(axis)); ADD(get_group_id(axis)); ADD(get_global_offset(axis));
        ADD(get_global_size(axis)); ADD(get_local_size(axis)); ADD(get_num_groups(axis));
    }
    END;
}
