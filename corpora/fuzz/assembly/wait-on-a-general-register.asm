//!k
wait(4|M0) r1.1:w