//! kernel scale(global float *data, float factor)
//! simd 8

// r1 holds the local ids, r4 and r5 the sizes, r6 `data` and r7 `factor`.
(W) mul (1) r10<1>:ud r0.1<0;1,0>:ud r4.4<0;1,0>:ud // group id * local size
    add (8) r11<1>:ud r10<0;1,0>:ud r1<8;8,1>:uw
    shl (8) r11<1>:ud r11<8;8,1>:ud 2:uw
    send (8) r12 r11 0xC 0x02106E00                 // read dwords of surface 0
    mul (8) r12<1>:f r12<8;8,1>:f r7<0;1,0>:f
    sends (8) null r11 r12 0x4C 0x02026E00          // write them back
(W) mov (8) r127<1>:ud r0<8;8,1>:ud
(W) send (8) null r127 0x27 0x02000010 {EOT}
