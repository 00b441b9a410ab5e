// One of each form of instruction. It is not a program, and is not meant to run.
start:
(W) mov (8|M0) r2.0<1>:ud r0.0<1;1,0>:ud
(W) or (1|M0) cr0.0<1>:ud cr0.0<0;1,0>:ud 0x4C0:uw {Switch}
and (8|M0) r1.0<1>:d ~r2.0<8;8,1>:d -5:d {Compacted}
add (16|M0) r4.0<1>:f r6.0<8;8,1>:f r8.0<0;1,0>:f {Compacted}
add (8|M8) (sat)r[a0.2]<1>:w -(abs)r[a0.1]<8;8,1>:w r[a0.3,-100]<0;1,0>:w {AccWrEn,Breakpoint,NoDDChk,NoDDClr}
mov (8|M0) r[a0.2,-4]<1>:w r[a0.1,32]<1,0>:w {Atomic}
(W&~f1.0.any16h) mov (1|M0) f1.1<1>:uw ce<0;1,0>:ud
(f0.0.allv) mov (1|M0) a0.2<1>:ud tm0.4<0;1,0>:ud
mov (1|M0) r3.1<1>:ud sr0.1<0;1,0>:ud
add (1|M0) (ov)f0.1 null<1>:d ip<0;1,0>:d 3:d
mul (8|M24) acc0.0<1>:ud r6.0<8;8,1>:ud r4.0<2;1,0>:uw
cmp (16|M16) (lt)f1.0 null<1>:f r1.0<8;8,1>:f 0.1:f
mov (4|M4) r1.0<1>:f 1.048576e+06:f
mov (8|M0) r1.0<1>:f 0x3F9D70A5:f
mov (8|M0) r1.0<1>:f -inf:f
mov (8|M0) r1.0<1>:f -qnan(0x1):f
mov (8|M0) r1.0<1>:df snan(0x5):df
mov (8|M0) r1.0<1>:df -0.0:df
mov (8|M0) r1.0<1>:hf 1.5:hf
mov (8|M0) r1.0<1>:hf 0x2E66:hf
mov (8|M0) r1.0<1>:q -9223372036854775807:q
mov (8|M0) r1.0<1>:w -5:w
mov (4|M0) r1.0<1>:f 0x30201000:vf
mov (8|M0) r1.0<1>:w 0x76543210:v
math.inv (8|M0) r1.0<1>:f r2.0<8;8,1>:f
math.irem (8|M0) r1.0<1>:d r2.0<8;8,1>:d 3:d
math.invm (8|M0) (eo)f0.0 r1.mme0:f r2.nomme:f -r3.mme2:f
math.rsqtm (4|M0) (eo)f0.1 r1.mme0:df r2.nomme:df
madm (4|M0) r1.mme1:df r2.nomme:df -r3.mme2:df r4.mme7:df
mad (16|M0) r22.0<1>:f r2.0<2;1>:f r110.0<2;1>:f r8.0<1>:f {Compacted}
mad (8|M0) r1.0<1>:hf r2.3<0;0>:hf r3.8<2;1>:hf r4.1<0>:hf
mad (8|M0) r1.0<1>:f r2.0<2;1>:hf (abs)r3.0<2;1>:f r4.0<1>:hf
(W) mad (1|M0) r1.5<1>:f r2.1<0;0>:f r3.3<0;0>:f r4.6<0>:f
(W) mad (1|M0) r1.7<1>:hf r2.2<0;0>:hf r3.2<0;0>:hf r4.6<0>:hf
(W) mad (1|M0) r1.3<1>:df r2.1<0;0>:df r3.2<0;0>:df r4.3<0>:df
bfe (8|M0) r1.0<1>:d r2.0<2;1>:d r3.3<0;0>:d r4.0<1>:d
csel (8|M0) (ge)f0.0 r1.0<1>:f r2.0<2;1>:f r3.3<0;0>:f r4.0<1>:f
send (16|M0) r34:w r30:uq 0xC 0x082411FF
send (8|M0) null r2 0x1234000C a0.0 {NoSrcDepSet}
sends (16|M0) null:w r64 r20 0x8C 0x04025E00
sends (8|M0) r7:d r2 null a0.2 a0.0
(W) wait n0.0<0;1,0>:ud
loop:
(f0.0) if (8|M0) otherwise end
(~f0.1) break (8|M0) end next
else (8|M0) end end
otherwise:
cont (8|M0) end next
end:
endif (8|M0) next
next:
(f1.1) while (8|M0) loop
(f0.0) goto (32|M0) joined joined
(f0.0) goto.b (32|M0) joined start
halt (8|M0) joined joined
joined:
join (32|M0) joined
brd (8|M0) last
brc (8|M0) last last
(W&~f0.1) jmpi start
(W) jmpi r5.2
call (8|M0) r10.2 last
calla (8|M0) r10.0 last
call (16|M0) r10.0 r4.1
ret (8|M0) r10.2
nop
last:
(W) send (8|M0) null r127 0x27 0x02000010 {EOT}
