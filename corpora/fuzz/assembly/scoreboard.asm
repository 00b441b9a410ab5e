top:
(W) add3 (16|M0) r6.0<1>:d r5.0<0;0>:d -r1.0<1;0>:uw 32:w {@1,$0.dst}
bfn.(s0&s1|~s2) (8|M0) r1.0<1>:ud r2.0<1;0>:ud r3.0<4;2>:ud 0xFF:uw {I@2}
dpas.8x1 (8|M0) r8:d null:d r16:u4 r24.64:s2 {$1}
sync.allrd ($1,$3)
send.ugm (16|M0) null r2 r3:1 0x0 0x04000504 {A@1,$2}
(f0.0) while (16|M0) top
