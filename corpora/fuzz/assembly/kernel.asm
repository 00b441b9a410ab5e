//! kernel scale(global float *data, float by)
//! simd 8
top:
(W&~f1.0.any16h) mov (1|M0) f1.1<1>:uw 0x30:uw {Switch}
mad (8|M0) (sat)r1.0<1>:f -r2.0<2;1>:f (abs)r3.0<0;0>:f r4.0<1>:f
cmp (16|M16) (lt)f1.0 null<1>:f r[a0.1,32]<1,0>:f 0.1:f // a comment
math.inv (8|M0) r1.0<1>:f r2.0<8;8,1>:f {Compacted}
(f0.0) while (8|M0) top
(W) send (8|M0) null r127 0x27 0x02000010 {EOT}
