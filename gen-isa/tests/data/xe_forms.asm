// A line for each form from Xe-LP on. A comment names the devices that have it, if not all do.
top:
(W) mov (8|M0) r71.0<1>:ud r0.0<1;1,0>:ud
(W) or (1|M0) cr0.0<1>:ud cr0.0<0;1,0>:ud 0x4C0:uw {@1}
(~f1.1) add (16|M16) (sat)r4.0<1>:f -(abs)r3.0<0;1,0>:f -r8.0<8;8,1>:f {@7,$15.dst}
add (4|M4) r4.1<2>:w r3.3<4;2,1>:ub -3:w {Atomic,Breakpoint,$2.src} // tgllp dg2
(W&f0.0.any32h) mov (1|M0) f1.0<1>:ud 0xFFFFFFFF:ud // tgllp dg2
(f3.1.any) mov (8|M8) r1.63<1>:ub r2.33<0;1,0>:ub {@2,$31.src} // bmg
(f2.0.all) sel (32|M0) r2.0<1>:d r4.0<1;1,0>:d r6.15<0;1,0>:d {A@1,$3.dst} // bmg
cmp (16|M0) (gt)f1.0 null<1>:w r1.0<16;16,1>:uw 0x3:uw
mov (8|M0) r[a0.1,-32]<1>:ud r[a0.2,5]<1,0>:ub
add (8|M0) r1.0<1>:d r[a0.15,-512]<1;1,0>:d r[a0.3,510]<0;1,0>:w
mov (8|M0) r[a0.1,1023]<1>:ub r[a0.2,-1023]<1;1,0>:ub // bmg
movi (8|M0) r1.0<1>:d r[a0.0]<1;1,0>:d null<0;1,0>:ud
mov (8|M0) r1.0<1>:w 0x76543210:v
mov (4|M0) r1.0<1>:f 0x38302000:vf
mov (1|M0) r1.0<1>:q 4294967298:q // bmg
mov (1|M0) r1.0<1>:df 0.1:df {L@1} // bmg
mov (1|M0) r1.0<1>:ud sr0.1<0;1,0>:ud
mov (1|M0) a0.2<1>:ud msg0.1<0;1,0>:ud // bmg
mov (8|M0) acc2.0<1>:f r1.0<1;1,0>:f {F@2} // dg2 bmg
mov (8|M0) acc0.0<1>:f r1.0<1;1,0>:f {NoAccSBSet} // bmg
mov (8|M0) r1.0<1>:bf r2.0<1;1,0>:f {I@3} // dg2 bmg
mov (16|M0) r1.0<1>:tf32 r2.0<1;1,0>:f {M@4} // bmg
mov (16|M0) r1.0<2>:bf8 r2.0<1;1,0>:hf // bmg
srnd (16|M0) r1.0<2>:hf r2.0<1;1,0>:f r3.0<1;1,0>:f // bmg
mach (8|M0) r12.0<1>:ud r9.4<0;1,0>:ud r72.0<8;8,1>:ud {AccWrEn} // tgllp dg2
macl (16|M0) r12.0<1>:ud r9.4<0;1,0>:ud r72.0<1;1,0>:ud // bmg
rol (8|M0) r1.0<1>:ud r2.0<1;1,0>:ud 0x5:uw
ror (8|M0) r1.0<1>:uw r2.0<1;1,0>:uw r3.0<1;1,0>:uw
math.inv (8|M0) r1.0<1>:f r2.0<1;1,0>:f {@1,$3} // tgllp dg2
math.sqt (16|M0) r1.0<1>:f r2.0<1;1,0>:f {@1,$3.dst} // bmg
math.iqot (8|M0) r1.0<1>:d r2.0<8;8,1>:d r3.0<8;8,1>:d {$4} // tgllp
math.invm (8|M0) (eo)f0.1 r1.mme1:f r2.nomme:f r3.mme2:f
math.rsqtm (1|M0) (eo)f0.0 r1.mme7:df r2.nomme:df // bmg
madm (8|M0) r1.mme1:f r2.nomme:f -r3.mme2:f r4.mme3:f // dg2 bmg

mad (8|M0) (sat)r1.0<1>:f -r2.1<0;0>:f (abs)r3.0<8;1>:f r4.0<1>:f
mad (8|M0) r1.4<2>:w 1:w r3.1<4;2>:w -1:w
mad (8|M0) acc0.0<1>:hf 1.0:hf r3.0<1;0>:hf acc0.0<0>:hf
mad (1|M0) r1.1<1>:f r2.1<0;0>:f r3.2<0;0>:f r4.3<0>:f // dg2 bmg
csel (4|M0) (eq)f0.0 r1.0<1>:w r1.0<4;1>:w r1.0<4;1>:w r1.0<1>:w
dp4a (8|M0) r2.0<1>:d 0:w r22.0<8;1>:ud r4.0<1>:ud
add3 (16|M0) r6.0<1>:d r5.0<0;0>:d -r1.0<1;0>:uw 32:w // dg2 bmg
bfn.0xE8 (8|M0) (gt)f0.0 r1.0<1>:ud r2.0<1;0>:ud r3.0<1;0>:ud 0xFF:uw // dg2 bmg
dpas.8x8 (8|M0) r8:f null:f r16:bf r24.0:bf {Atomic} // dg2
dpasw.8x2 (8|M0) r8:d r8:d r16:ub r24.0:b {@1,$1} // dg2
dpas.8x1 (8|M0) r8:d r8:d r16:u4 r24.64:s2 {$1} // dg2 bmg
dpas.8x4 (16|M0) r8:hf r8:hf r16:hf r24.16:hf {@2,$1.src} // bmg
dpas.8x8 (16|M0) r8:f r8:f r16:tf32 r24.0:tf32 {$20} // bmg

add (16|M0) r72.0<1>:d r4.0<8;8,1>:d r7.0<0;1,0>:d {Compacted,@2} // tgllp
add (16|M0) r72.0<1>:d r4.0<1;1,0>:d r7.0<0;1,0>:d {Compacted,I@2} // dg2 bmg
add (16|M0) r72.0<1>:d r4.0<1;1,0>:d -2048:w {Compacted} // dg2 bmg
mov (1|M0) r41.0<1>:f 0x4F800000:f {Compacted}
mad (16|M0) r1.0<1>:f r3.0<8;1>:f r5.0<8;1>:f r7.0<1>:f {Compacted} // tgllp
mad (16|M0) r1.0<1>:f r3.0<1;0>:f r5.0<1;0>:f r7.0<1>:f {Compacted} // dg2 bmg
dpas.8x8 (16|M0) r8:f r8:f r16:bf r24.0:bf {Compacted,$1} // bmg
dpasw.8x1 (8|M0) r126:d r0:d r106:ub r94.96:s2 {Compacted,@1,$11} // dg2
sync.nop null {Compacted,$1.dst}

sync.allrd ($1,$3)
sync.allwr null
(W) sync.bar null
(W) sync.bar 0x1 // bmg
(W) sync.bar f0.0:ub // bmg
sync.fence null // bmg
sync.flush null // bmg
sync.host null
nop

send.dc1 (16|M0) null r84 r16 0x80 0x04025EFE {@2,$2} // tgllp
send.dc0 (8|M0) r1 r2 r3 a0.2 a0.0 {$1}
send.dc0 (8|M0) r1 r2 null:0 0x0 0x0219E0FE {Serialize,$1} // dg2
send.ugm (1|M0) r1 r127 null:0 0xFF000000 0x6219D500 {A@1,$0} // dg2 bmg
send.slm (32|M0) null r18 r16:2 0x0 0x04000504 {F@1,$3} // bmg
send.tgm (8|M0) r1 r2 r3:1 a0.2 0x22100000 {ExBSO,$1} // dg2 bmg
send.ugm (16|M0) null r2 r3:1 0xFFF8F000:a0.2 0x42000504 {$1} // bmg
(W) send.ts (8|M0) null r127 null 0x0 0x02000010 {EOT,@1} // tgllp
(W) send.gtwy (1|M0) null r127 null:0 0x0 0x02000010 {EOT,A@1} // dg2
(W) send.gtwy (1|M0) null r127 null:0 0x0 0x02000010 {EOT,I@1,$2} // bmg

(f1.0) if (32|M0) end end
else (32|M0) end end
endif (32|M0) end
(f0.0) break (16|M0) end end
(f0.0) while (16|M0) top
(~f0.0) goto.b (16|M0) end top
join (16|M0) end
(W) jmpi top
(W) jmpi r1.1
call (16|M0) r1.2 end
(W) calla (1|M0) r1.2 r3.1
ret (16|M0) r1.2
end:
